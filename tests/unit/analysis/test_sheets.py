"""The labels in these sheets are model-written."""

import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest

from textattack_ext.analysis import format_votes, read_votes, write_sheet
from textattack_ext.errors import InputError
from textattack_ext.results.folder import FORMAT_VERSION
from textattack_ext.results.records import Record

NEG, POS = "negative", "positive"


def success(attack, example_id, original, first, *further, label=1):
    return Record(
        attack=attack,
        example_id=example_id,
        original=original,
        label=label,
        outcome="success",
        adversarial=first,
        further_successes=list(further),
        victim_queries=2,
    )


RECORDS = [
    success("swap[x]", 0, "a good café", "a fine café", "an OK café; really", 'a "nice",\ncafé'),
    success("swap[x]", 1, "dull", "=drab", label=0),
    success("swap[x]", 2, "great", "grand"),
    success("rewrite", 0, "a good café", "a fine café"),
    Record(
        attack="rewrite", example_id=3, original="x", label=0, outcome="failure", victim_queries=9
    ),
]


@pytest.fixture
def make_run(tmp_path):
    def make(records, columns=("review",)):
        folder = tmp_path / "run"
        folder.mkdir()
        manifest = {"format_version": FORMAT_VERSION, "classes": [NEG, POS], "columns": columns}
        manifest["settings"] = {"gates": {"similarity_model": "the-encoder"}}
        (folder / "run.json").write_text(json.dumps(manifest))
        (folder / "results.jsonl").write_text("".join(r.to_json() + "\n" for r in records))
        return folder

    return make


@pytest.fixture
def run(make_run):
    return make_run(RECORDS)


@pytest.fixture
def blank(run, tmp_path):
    write_sheet(run, tmp_path / "blank.csv")
    return cells_of(tmp_path / "blank.csv")


def cells_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def filled(blank, labels):
    return [blank[0], *([*row[:-1], labels.get(row[1], "")] for row in blank[1:])]


def save(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def counts(tally):
    return tally["count"], tally["of"], tally["ties"], tally["unlabelled"]


def test_the_sheet_is_blind_and_holds_each_text_once(run, blank, tmp_path):
    header, *rows = blank
    assert header == ["id", "text", "classes", "label"]
    originals = ["a good café", "dull", "great"]
    successes = ["a fine café", "an OK café; really", 'a "nice",\ncafé', "'=drab", "grand"]
    assert sorted(row[1] for row in rows) == sorted(originals + successes)
    assert all(re.fullmatch("t[0-9a-f]{12}", row[0]) for row in rows)
    assert {tuple(row[2:]) for row in rows} == {("negative / positive", "")}
    assert (tmp_path / "blank.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert sorted(file.name for file in run.iterdir()) == ["results.jsonl", "run.json"]


def test_the_seed_changes_the_order_but_not_the_ids(run, blank, tmp_path):
    out = tmp_path / "new" / "sheet.csv"
    assert write_sheet(run, out) == 8
    assert cells_of(out) == blank
    with pytest.raises(InputError, match="--overwrite"):
        write_sheet(run, out, seed=1)
    assert cells_of(out) == blank
    write_sheet(run, out, seed=1, overwrite=True)
    assert cells_of(out) != blank and sorted(cells_of(out)) == sorted(blank)


@pytest.mark.parametrize("out", ["results.jsonl", "run.json/sheet.csv"])
def test_a_bad_destination_is_refused(run, out):
    with pytest.raises(InputError, match=out):
        write_sheet(run, run / out, overwrite=True)


def test_a_run_without_successes_has_no_sheet(make_run, tmp_path):
    with pytest.raises(InputError, match="nothing to label"):
        write_sheet(make_run(RECORDS[-1:]), tmp_path / "sheet.csv")


def test_many_pairs_are_thinned_and_the_first_stays(make_run, tmp_path, monkeypatch):
    loaded, embedded = [], []

    def encoder(texts):
        embedded.extend(texts)
        return np.ones((len(texts), 3))

    monkeypatch.setattr(
        "textattack_ext.models.encoder.load_encoder", lambda name: loaded.append(name) or encoder
    )
    pairs = [{"premise": "shared", "Label": f"claim {number}"} for number in range(41)]
    run = make_run([success(name, 0, *pairs) for name in "ab"], columns=list(pairs[0]))
    total = write_sheet(run, tmp_path / "sheet.csv")
    header, *rows = cells_of(tmp_path / "sheet.csv")
    assert header == ["id", "premise", "text_Label", "classes", "label"]
    assert total in (7, 8) and {"claim 0", "claim 1"} < {row[2] for row in rows}
    assert loaded == ["the-encoder"] and embedded[0] == "claim 1"
    sheet = save(tmp_path / "done.csv", filled([header, *rows], {"shared": POS}))
    assert counts(read_votes(run, sheet)["attacks"]["a"]["all_texts"]) == (*[total - 1] * 2, 0, 0)


def test_majority_ties_and_blanks(run, blank, tmp_path):
    votes = {
        "a good café": [POS, POS, POS],
        "dull": [NEG, "", ""],
        "great": [POS, NEG, POS],
        "a fine café": [POS, POS, NEG],
        "an OK café; really": [POS, NEG, ""],
        "'=drab": [POS, POS, NEG],
        'a "nice",\ncafé': ["", POS, POS],
    }
    sheets = [
        save(tmp_path / f"{n}.csv", filled(blank, {text: v[n] for text, v in votes.items()}))
        for n in range(3)
    ]
    result = read_votes(run, sheets)
    swap = result["attacks"]["swap[x]"]
    assert counts(result["originals"]) == (3, 3, 0, 0)
    assert counts(swap["first_successes"]) == (1, 2, 0, 1)
    assert counts(swap["all_texts"]) == (2, 3, 1, 1)
    assert counts(result["attacks"]["rewrite"]["first_successes"]) == (1, 1, 0, 0)
    # Wilson at one half: 1/2 ± z / (2 √(n + z²)).
    assert swap["first_successes"]["interval"] == pytest.approx([0.0945, 0.9055], abs=1e-4)
    assert swap["all_texts"]["interval"] is None
    lines = [" ".join(line.split()) for line in format_votes(result).splitlines()]
    assert lines[0].endswith("3 sheets.")
    assert lines[4:8] == [
        "Originals 3/3 100.0% 43.9–100.0% 0 0",
        "swap[x]",
        "first successes 1/2 50.0% 9.5–90.5% 0 1",
        "all texts 2/3 66.7% – 1 1",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "mac-roman", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_sheets_as_spreadsheets_save_them(run, blank, tmp_path, encoding, delimiter):
    labels = {"a good café": " Positive ", "dull": "0", "great": "NEG", "grand": "1.0"}
    rows = [[row[0].upper(), *row[1:], "note"] for row in sorted(filled(blank, labels))]
    result = read_votes(run, [save(tmp_path / "done.csv", rows, encoding, delimiter)])
    assert counts(result["originals"]) == (2, 3, 0, 0)
    assert counts(result["attacks"]["swap[x]"]["all_texts"]) == (1, 1, 0, 4)


def test_a_moved_header_repeated_rows_and_missing_cells(run, blank, tmp_path):
    rows = filled(blank, {"great": POS})
    pasted = [*reversed(rows), *rows, *(row[:-1] for row in blank[1:])]
    against = save(tmp_path / "against.csv", filled(blank, {"great": NEG}))
    result = read_votes(run, [save(tmp_path / "pasted.csv", pasted), against])
    assert counts(result["originals"]) == (0, 0, 1, 2)
    assert result["originals"]["rate"] is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\n{id},pos\nt000,pos", "line 3: no text of this run has the id 't000'"),
        ("id,label\n{id},pos\n\n{id},neg", "line 4: .* has another label"),
        ("id,label\n{id},unsure", "line 2: the label 'unsure' is not one of: negative, positive"),
        ("id,label\n{id},2", "line 2: the label '2'"),
        ("id,verdict\n{id},pos", "line 1: expected a header"),
        ("id,label,label\n{id},pos,neg", "line 1: expected a header"),
    ],
)
def test_a_faulty_sheet_is_named_with_its_line(run, blank, tmp_path, content, message):
    (tmp_path / "done.csv").write_text(content.format(id=blank[1][0]))
    with pytest.raises(InputError, match=f"done.csv, {message}"):
        read_votes(run, [tmp_path / "done.csv"])


def test_each_sheet_must_exist_and_be_given_once(run, blank, tmp_path):
    with pytest.raises(InputError, match=r"blank\.csv is given twice"):
        read_votes(run, [tmp_path / "blank.csv", run / ".." / "blank.csv"])
    with pytest.raises(InputError, match="not a file"):
        read_votes(run, [tmp_path / "blank.csv", tmp_path / "lost.csv"])
    with pytest.raises(InputError, match="at least one"):
        read_votes(run, [])


def test_small_rows_and_votes_need_no_torch(run, tmp_path):
    script = (
        "import sys; from textattack_ext.analysis import sheets; run, out = sys.argv[1:]; "
        "sheets.write_sheet(run, out); sheets.format_votes(sheets.read_votes(run, [out])); "
        "print({'torch', 'textattack'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, run, tmp_path / "sheet.csv"]
    assert subprocess.check_output(command, text=True).strip() == "set()"

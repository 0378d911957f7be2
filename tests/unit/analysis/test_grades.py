"""`sheet` and `votes`. The grades here are model-written."""

import itertools
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from fakes.runs import no_curves, read_sheet, save_sheet, success, write_run  # noqa: F401

from textattack_ext.analysis import format_votes, read_votes, write_sheet
from textattack_ext.errors import InputError
from textattack_ext.report import export, report
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.records import Record
from textattack_ext.results.statistics import proportion


def failure(attack, number):
    fields = {"original": "x", "label": 0, "outcome": "failure", "victim_queries": 9}
    return Record(attack=attack, example_id=number, **fields)


RECORDS = [
    success("swap[x]", 0, "a good café", "a fine café", 'a "nice",\ncafé; really'),
    success("swap[x]", 1, "dull", "=drab", label=0),
    success("swap[x]", 2, "great", "grand"),
    failure("swap[x]", 3),
    success("rewrite", 0, "a good café", "a fine café"),
    success("rewrite", 1, "dull", "boring", label=0),
    failure("rewrite", 2),
    failure("rewrite", 3),
]
GRADES = {"a fine café": "V", "'=drab": "A", "grand": "F", "boring": "V"}


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path, RECORDS)


@pytest.fixture
def blank(run, tmp_path):
    write_sheet(run, tmp_path / "blank.csv")
    return read_sheet(tmp_path / "blank.csv")


@pytest.fixture
def fill(blank, tmp_path):
    def fill(name, grades):
        rows = [[*row[:-1], grades.get(row[2], "")] for row in blank[1:]]
        return save_sheet(tmp_path / name, [blank[0], *rows])

    return fill


def test_the_sheet_is_blind_and_holds_each_pair_once(run, blank, tmp_path):
    assert blank[0] == ["id", "original", "rewrite", "grade"]
    assert sorted(row[1:] for row in blank[1:]) == [
        ["a good café", 'a "nice",\ncafé; really', ""],
        ["a good café", "a fine café", ""],
        ["dull", "'=drab", ""],
        ["dull", "boring", ""],
        ["great", "grand", ""],
    ]
    assert (tmp_path / "blank.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert sorted(file.name for file in run.iterdir()) == ["results.jsonl", "run.json"]


def test_the_seed_changes_the_order_but_not_the_ids(run, blank, tmp_path):
    out = tmp_path / "new" / "sheet.csv"
    assert write_sheet(run, out) == 5
    with pytest.raises(InputError, match="--overwrite"):
        write_sheet(run, out, seed=1)
    assert read_sheet(out) == blank
    write_sheet(run, out, seed=1, overwrite=True)
    assert read_sheet(out) != blank and sorted(read_sheet(out)) == sorted(blank)


@pytest.mark.parametrize("out", ["results.jsonl", "run.json/sheet.csv"])
def test_a_bad_destination_is_refused(run, out):
    with pytest.raises(InputError, match=out):
        write_sheet(run, run / out, overwrite=True)


def test_a_run_without_successes_has_no_sheet(tmp_path):
    with pytest.raises(InputError, match="nothing to grade"):
        write_sheet(write_run(tmp_path, RECORDS[-1:]), tmp_path / "sheet.csv")


def test_many_successes_are_thinned_and_the_first_stays(tmp_path, monkeypatch):
    loaded, embedded = [], []

    def encoder(texts):
        embedded.extend(texts)
        return np.ones((len(texts), 3))

    monkeypatch.setattr(
        "textattack_ext.models.encoder.load_encoder", lambda name: loaded.append(name) or encoder
    )
    pairs = [{"premise": "shared", "grade": f"claim {number}"} for number in range(41)]
    run = write_run(tmp_path, [success(name, 0, *pairs) for name in "ab"], columns=list(pairs[0]))
    total = write_sheet(run, tmp_path / "sheet.csv")
    header, *rows = read_sheet(tmp_path / "sheet.csv")
    assert header[1:5] == ["original_premise", "original_grade", "rewrite_premise", "rewrite_grade"]
    assert total in (6, 7) and ["claim 0", "shared", "claim 1"] in [row[2:5] for row in rows]
    assert loaded == ["the-encoder"] and embedded[0] == "claim 1"


def test_grades_give_the_valid_rate_and_stay_with_the_run(run, fill):
    sheet = fill("done.csv", GRADES)
    result = read_votes(run, sheet)
    swap, together = result["graded"]["attacks"]["swap[x]"], result["graded"]["all_attacks"]
    assert (swap["precision"], swap["valid_rate"]) == (proportion(1, 3), 1 / 4)
    assert (swap["grades"], swap["ungraded"]) == ({"F": 1, "C": 0, "A": 1, "V": 1}, 0)
    # Wilson at one half: 1/2 ± z / (2 √(n + z²)).
    assert together["valid_interval"] == pytest.approx([0.15, 0.85], abs=1e-3)
    assert "swap[x] 25.0% 4.6–69.9% 1/3 33.3%" in " ".join(format_votes(result).split())
    assert json.loads((run / "summary.json").read_text())["all_attacks"]["graded"] == together
    assert "the valid rate is 50.0%" in (run / "report.html").read_text()
    sheet.unlink()
    assert report(run)["all_attacks"]["graded"] == together


def test_a_partly_graded_run_has_an_estimate_and_a_wider_interval(run, fill):
    graded = read_votes(run, fill("some.csv", {"a fine café": "V", "'=drab": "C"}))["graded"]
    swap, together = graded["attacks"]["swap[x]"], graded["all_attacks"]
    assert (swap["valid_rate"], swap["ungraded"]) == (3 / 4 * 1 / 2, 1)
    bounds = np.multiply(proportion(3, 4)["interval"], proportion(1, 2)["interval"])
    assert swap["valid_interval"] == pytest.approx(bounds)
    # The other attack's rewrite of `dull` may yet be valid.
    assert together["valid_interval"][1] == pytest.approx(proportion(3, 4)["interval"][1])
    assert "an estimated 37.5%" in (run / "report.html").read_text()


def test_an_attack_that_nobody_graded_has_no_valid_rate(run, fill):
    rewrite = read_votes(run, fill("one.csv", {"grand": "V"}))["graded"]["attacks"]["rewrite"]
    assert (rewrite["valid_rate"], rewrite["valid_interval"], rewrite["ungraded"]) == (
        None,
        None,
        2,
    )


def test_valid_needs_a_majority_of_the_readers(run, fill):
    votes = {"a fine café": "VVF", "'=drab": "VA ", "grand": "VCF"}
    sheets = [fill(f"{n}.csv", {text: v[n] for text, v in votes.items()}) for n in range(3)]
    read_votes(run, sheets[:2])
    graded = read_votes(run, sheets[2])["graded"]
    assert graded["readers"] == 3
    assert graded["attacks"]["swap[x]"]["grades"] == {"F": 1, "C": 0, "A": 1, "V": 1}


def test_a_sheet_that_is_read_again_counts_once(run, fill, tmp_path, caplog):
    sheet = fill("ann.csv", {"grand": "V", "boring": "V"})
    read_votes(run, sheet)
    copy = shutil.copy(sheet, tmp_path / "ann (1).csv")
    assert [read_votes(run, again)["graded"]["readers"] for again in (sheet, copy, sheet)] == [
        1
    ] * 3
    assert "not counted twice" in caplog.text
    corrected = read_votes(run, fill("ann.csv", {"grand": "C"}))["graded"]
    assert corrected["all_attacks"]["grades"] == {"F": 0, "C": 1, "A": 0, "V": 1}
    agreeing = [fill(name, GRADES) for name in ("bo.csv", "cy.csv")]
    assert [read_votes(run, agreeing)["graded"]["readers"] for _ in range(2)] == [3, 3]


def test_grades_decide_the_export(run, fill, tmp_path, caplog):
    read_votes(run, fill("done.csv", GRADES))
    assert export(run, out := tmp_path / "found.jsonl") == 3
    assert list(pd.read_json(out, lines=True).text) == [
        "a fine café",
        'a "nice",\ncafé; really',
        "boring",
    ]
    assert "Left out 1 graded awkward, 1 graded flipped" in caplog.text
    assert "Kept 1 that nobody has graded" in caplog.text
    assert export(run, out, overwrite=True, keep_changed=True) == 5


@pytest.mark.parametrize(
    ("encoding", "delimiter"),
    [*itertools.product(["utf-8-sig", "cp1252", "mac-roman", "utf-16"], ",;\t"), ("xlsx", None)],
)
def test_sheets_as_spreadsheets_save_them(run, fill, tmp_path, encoding, delimiter):
    written = {"a fine café": " v ", "'=drab": "Awkward", "grand": "f", "boring": "VALID"}
    rows = read_sheet(fill("plain.csv", written))
    rows = [["note", row[3], row[0].upper(), *row[1:3]] for row in sorted(rows, reverse=True)]
    if encoding == "xlsx":
        pd.DataFrame(rows).to_excel(sheet := tmp_path / "done.xlsx", header=False, index=False)
    else:
        sheet = save_sheet(tmp_path / "done.csv", rows, encoding, delimiter)
    grades = read_votes(run, sheet)["graded"]["all_attacks"]["grades"]
    assert grades == {"F": 1, "C": 0, "A": 1, "V": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,grade\n{id},V\nt000,V", "line 3: no text of this run has the id 't000'"),
        ("id,grade\n{id},V\n\n{id},F", "line 4: .* has another grade"),
        ("id,grade\n{id},yes", "line 2: the grade 'yes' is not one of: F, C, A, V"),
        ("id,verdict\n{id},V", "line 1: expected a header"),
        ("id,grade,grade\n{id},V,F", "line 1: expected a header"),
        ("id,grade\n{id},", "holds no grade"),
    ],
)
def test_a_faulty_sheet_is_named_and_nothing_is_stored(
    run, blank, fill, tmp_path, content, message
):
    (tmp_path / "bad.csv").write_text(content.format(id=blank[1][0]))
    with pytest.raises(InputError, match=f"bad.csv,? {message}"):
        read_votes(run, [fill("good.csv", GRADES), tmp_path / "bad.csv"])
    assert not RunFolder(run).grades_file.exists()


def test_each_sheet_must_exist_and_be_given_once(run, blank, tmp_path):
    with pytest.raises(InputError, match=r"blank\.csv is given twice"):
        read_votes(run, [tmp_path / "blank.csv", run / ".." / "blank.csv"])
    with pytest.raises(InputError, match="not a file"):
        read_votes(run, [tmp_path / "blank.csv", tmp_path / "lost.csv"])
    with pytest.raises(InputError, match="at least one"):
        read_votes(run, [])

"""Sheets of releases 0.2.0 to 0.4.0, which ask for labels. These labels are model-written."""

import pytest
from fakes.runs import save_sheet as save
from fakes.runs import success, write_run

from textattack_ext.analysis import format_votes, read_votes
from textattack_ext.errors import InputError
from textattack_ext.results.records import Record, successes_of, text_id

NEG, POS = "negative", "positive"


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
def run(tmp_path):
    return write_run(tmp_path, RECORDS)


@pytest.fixture
def blank():
    texts = {text for r in RECORDS if r.succeeded for text in (r.original, *successes_of(r))}
    rows = [[text_id(text), text, "negative / positive", ""] for text in sorted(texts)]
    return [["id", "text", "classes", "label"], *rows]


def filled(blank, labels):
    return [blank[0], *([*row[:-1], labels.get(row[1], "")] for row in blank[1:])]


def counts(tally):
    return tally["count"], tally["of"], tally["ties"], tally["unlabelled"]


def test_majority_ties_and_blanks(run, blank, tmp_path):
    votes = {
        "a good café": [POS, POS, POS],
        "dull": [NEG, "", ""],
        "great": [POS, NEG, POS],
        "a fine café": [POS, POS, NEG],
        "an OK café; really": [POS, NEG, ""],
        "=drab": [POS, POS, NEG],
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


def test_a_label_is_a_name_or_an_index(run, blank, tmp_path):
    labels = {"a good café": " Positive ", "dull": "0", "great": "NEG", "grand": "1.0"}
    rows = [[row[0].upper(), *row[1:], "note"] for row in sorted(filled(blank, labels))]
    result = read_votes(run, [save(tmp_path / "done.csv", rows, "cp1252", ";")])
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
    ],
)
def test_a_faulty_sheet_is_named_with_its_line(run, blank, tmp_path, content, message):
    (tmp_path / "done.csv").write_text(content.format(id=blank[1][0]))
    with pytest.raises(InputError, match=f"done.csv, {message}"):
        read_votes(run, [tmp_path / "done.csv"])

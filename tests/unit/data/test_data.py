import json

import pandas as pd
import pytest

from textattack_ext.data import read_examples
from textattack_ext.errors import InputError

CLASSES = ["negative", "positive"]
ROWS = [('A "fine", naïve café\nstory', 1), ("It’s dull; very dull", 0), ("NA", 0), ("=1+1", 1)]
CLEAN = 'text,label\n"A ""fine"", naïve café\nstory",1\n"It’s dull; very dull",0\nNA,0\n=1+1,1\n'


def read(tmp_path, content, name="data.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_examples(path, **{"classes": CLASSES, **options})


def rows(data):
    return [(example.text, example.label) for example in data.examples]


def delimited(mark):
    return (
        CLEAN.replace(",1\n", f"{mark}1\n")
        .replace(",0\n", f"{mark}0\n")
        .replace("text,", f"text{mark}")
    )


FILES = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "blank rows": "\n" + CLEAN.replace("NA,0\n", "\n,\nNA,0\n") + "\n\n",
    "other headers": CLEAN.replace("text,label", "Review,Sentiment"),
    "unknown headers": CLEAN.replace("text,label", "Remark,Verdict"),
    "no header": CLEAN.removeprefix("text,label\n"),
    "title": "Survey export, 2024\n\n" + CLEAN,
    "label spellings": CLEAN.replace('",1', '",Positive')
    .replace("1,1", "1,1.0")
    .replace("NA,0", "NA,negative "),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, kind):
    data = read(tmp_path, FILES[kind])
    assert (rows(data), data.problems) == (ROWS, ())


def test_json_lines_and_parquet(tmp_path):
    records = [{"id": n, "text": text, "label": label} for n, (text, label) in enumerate(ROWS)]
    assert rows(read(tmp_path, "\n".join(map(json.dumps, records)), "data.jsonl")) == ROWS
    assert rows(read(tmp_path, pd.DataFrame(records).to_parquet(), "data.parquet")) == ROWS


def test_emoji_and_other_scripts_are_not_taken_for_another_encoding(tmp_path):
    assert rows(read(tmp_path, "text,label\n😍😍,1\n电影 é,0\n")) == [("😍😍", 1), ("电影 é", 0)]


def test_bad_rows_are_named_and_the_rest_kept(tmp_path, caplog):
    data = read(tmp_path, "text,label\ngood,1\nodd,-1\n,0\nodd,7\nwell, no,0\nbad,0\nfine,1\n")
    assert rows(data) == [("good", 1), ("bad", 0), ("fine", 1)]
    assert [problem.split("line ")[1][0] for problem in data.problems] == list("3456")
    assert "line 5: the label '7'" in caplog.text


def test_a_pair_task(tmp_path):
    data = read(tmp_path, "label,hypothesis,premise\n1,It moves.,A dog runs.\n")
    assert (data.columns, rows(data)) == (
        ("premise", "hypothesis"),
        [(("A dog runs.", "It moves."), 1)],
    )


def test_columns_that_cannot_be_told_apart_name_the_flag(tmp_path):
    content = "title,body,label\nHi,good film,1\nOh,bad film,0\n"
    with pytest.raises(InputError, match="--text-column"):
        read(tmp_path, content)
    assert rows(read(tmp_path, content, text_columns=["Body"])) == [
        ("good film", 1),
        ("bad film", 0),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("text,label\n", "no rows"),
        ('text,label\ngood,1\n"open,0\nbad,0\n', "line 3: broken quoting"),
        ("text,label\na,0\nb,1\nc,-1\n", "--classes"),
    ],
)
def test_an_unusable_file_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, classes=None)


def test_the_raw_financial_phrasebank(shared_data):
    data = read_examples(shared_data / "financial_phrasebank/raw/all-data.csv")
    assert (len(data.examples), data.classes) == (4846, ("negative", "neutral", "positive"))


def test_stray_quotes_in_a_tsv_and_control_characters_in_utf_8_are_text(tmp_path):
    content = 'text\tlabel\n"Jaws is great\t1\na\u0097b\t0\nhe is 6"\t1\n'
    assert rows(read(tmp_path, content)) == [
        ('"Jaws is great', 1),
        ("a\u0097b", 0),
        ('he is 6"', 1),
    ]

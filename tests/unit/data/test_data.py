import gzip
import io
import json
import lzma
import re
import zipfile

import datasets
import pandas as pd
import pytest

from textattack_ext.data import names_data_file, read_examples, read_table, tables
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
    "title and unknown headers": "Guests, by month\n"
    + CLEAN.replace("text,label", "Remark,Verdict"),
    "label spellings": CLEAN.replace('",1', '",Positive')
    .replace("1,1", "1,1.0")
    .replace("NA,0", "NA,negative "),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, kind):
    data = read(tmp_path, FILES[kind])
    assert (rows(data), data.problems) == (ROWS, ())


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook():
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        pd.DataFrame({"About": ["Our guests' remarks"]}).to_excel(
            writer, sheet_name="a", index=False
        )
        FRAME.to_excel(writer, sheet_name="b", startrow=2)
        writer.sheets["b"]["C7"].data_type = "s"  # text, and no formula
    return buffer.getvalue()


FRAME = pd.DataFrame([{"id": n, "text": text, "label": y} for n, (text, y) in enumerate(ROWS)])
LINES = FRAME.to_json(orient="records", lines=True)
FORMATS = {
    "data.jsonl": lambda: LINES,
    "lines.json": lambda: LINES,
    "array.json": lambda: FRAME.to_json(orient="records", indent=2),
    "columns.json": FRAME.to_json,
    "data.parquet": FRAME.to_parquet,
    "data.xlsx": workbook,
    "data.csv.gz": lambda: gzip.compress(CLEAN.encode()),
    "DATA.JSONL.XZ": lambda: lzma.compress(LINES.encode()),
    "table.zip": lambda: zipped({"table.csv": CLEAN}),
    "lines.zip": lambda: zipped({"a/lines.jsonl": LINES, "__MACOSX/a/._lines.jsonl": "\0"}),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_examples(tmp_path, name):
    data = read(tmp_path, FORMATS[name](), name)
    assert (rows(data), [example.id for example in data.examples]) == (ROWS, [0, 1, 2, 3])
    assert names_data_file(name)


@pytest.mark.parametrize("name", ["owner/model-1.5", "model.pkl.gz", "victim.py:model", print])
def test_a_model_is_not_taken_for_a_data_file(name):
    assert not names_data_file(name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.csv.gz", gzip.compress(CLEAN.encode())[:-12], "Cannot read"),
        ("two.zip", zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 2 tables"),
        ("text.xlsx", CLEAN, "Cannot read"),
        ("cut.json", '[{"text": "good", ', "Cannot read"),
        ("packed.csv", gzip.compress(CLEAN.encode()), "not a text file"),
        ("cut.jsonl", LINES[:-9], "line 4: not JSON"),
    ],
    ids=["gzip", "zip", "workbook", "json", "binary", "jsonl"],
)
def test_a_damaged_file_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_the_size_limit_holds_for_the_unpacked_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path, gzip.compress(CLEAN.encode() * 50), "data.csv.gz")


@pytest.mark.parametrize("labels", ["__label__pos __label__neg", "1 0", "positive negative"])
def test_a_label_and_a_text_on_each_line(tmp_path, labels):
    good, bad = labels.split()
    content = f'{good} warm , kind staff\n{bad} a "suite"\n\n{good} 5 stars\r\n{bad} cold , late\n'
    expected = [("warm , kind staff", 1), ('a "suite"', 0), ("5 stars", 1), ("cold , late", 0)]
    assert rows(read(tmp_path, content, "data.txt")) == expected


@pytest.mark.parametrize(
    ("top", "count"),
    [
        ("Where is my parcel?,delivery\n", 5),
        ("send my parcel now,delivery\nWho are you?,other\n", 6),
        ("How was your stay?,Verdict\n", 4),
        ("remark,verdict\n", 4),
        ("Survey, 2024\nGuest remark,Verdict\n", 4),
    ],
)
def test_a_header_is_told_from_a_first_example_with_a_rare_label(tmp_path, top, count):
    content = top + "a good room,pos\na bad room,neg\na fine view,pos\na dull view,neg\n"
    assert len(read(tmp_path, content, classes=None).examples) == count


def test_a_quoted_cell_of_a_tsv_may_hold_tabs_and_line_breaks(tmp_path):
    content = 'text\tlabel\n"Notes:\n\tcold"\t0\ngood\t1\n'
    assert rows(read(tmp_path, content)) == [("Notes:\n\tcold", 0), ("good", 1)]


def test_missing_and_nested_values_are_named(tmp_path):
    nan = float("nan")
    values = [(nan, 1), ("a", nan), ("b", "NaN"), (["c", "d"], 1), ("e", [0, 1]), ("\ud83d", 1)]
    values += [("good", [1]), ("bad", 0)]
    content = "\n".join(json.dumps({"text": text, "label": label}) for text, label in values)
    data = read(tmp_path, content, "data.jsonl", classes=None)
    assert rows(data) == [("good", 1), ("bad", 0)]
    assert re.findall(r"line (\d)", " ".join(data.problems)) == list("123456")


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n0,good\n1,bad\n",
        ",text\n0,good\n1,bad\n",
        "number,text\n1,good\n2,bad\n3,fine\n",
        "text\ngood\nbad\n",
    ],
)
def test_row_numbers_are_not_labels(tmp_path, content):
    with pytest.raises(InputError, match="no label column"):
        read(tmp_path, content)


def test_another_encoding_is_named_and_can_be_set(tmp_path, caplog):
    path = tmp_path / "data.csv"
    path.write_bytes(CLEAN.encode("utf-8-sig"))
    assert (read_table(path).encoding, caplog.text) == ("utf-8", "")
    path.write_bytes("text,label\ngood,1\nплохо,0\n".encode("cp1251"))
    assert read_table(path).encoding == "cp1252"
    assert "read as cp1252" in caplog.text
    table = read_table(path, encoding="windows-1251")
    assert (table.encoding, table.rows[1].text) == ("cp1251", "плохо")
    for encoding, message in (("utf-8", "line 3: not utf-8"), ("russian", "unknown")):
        with pytest.raises(InputError, match=message):
            read_table(path, encoding=encoding)


def test_a_hub_split_that_hides_its_labels_suggests_another(monkeypatch):
    hidden = datasets.Dataset.from_dict({"sentence": ["good", "bad"], "label": [-1, -1]})
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: hidden)
    with pytest.raises(InputError, match="Try owner/tasks:reviews:validation"):
        read_table("owner/tasks:reviews:test")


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
        ("label\n1\n0\n", "no text column"),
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
    content = 'text\tlabel\n"Jaws is great\t1\na\u0097\0b\t0\nhe is 6"\t1\n'
    assert rows(read(tmp_path, content)) == [
        ('"Jaws is great', 1),
        ("a\u0097\0b", 0),
        ('he is 6"', 1),
    ]

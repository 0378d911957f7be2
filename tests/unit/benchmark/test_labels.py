import json
import re
import zipfile

import datasets
import pytest
from fakes.victims import CLASSES, WordWeights

from textattack_ext.benchmark.language import check_language
from textattack_ext.data import examples, read_examples, tables
from textattack_ext.errors import InputError
from textattack_ext.results.summary import problems

MODEL = WordWeights({"good": 2})


def named(texts):
    return [dict(zip(CLASSES, row, strict=True)) for row in MODEL(texts)]


def test_labels_match_by_name_or_index_and_bad_rows_are_named(run, rows, write_data, caplog):
    labels = ["Positive", "positive ", "1", "1.0", "-1", "7"]
    data = write_data(
        [
            *((text, label) for (text, _), label in zip(rows, labels, strict=False)),
            ("", 0),
            rows[-1],
        ]
    )
    done = run(named, data, num_examples=-1, query_budget=1)
    assert {row["example_id"]: row["label"] for row in done.rows} == {0: 1, 1: 1, 2: 1, 3: 1, 7: 0}
    assert re.findall(r"line (\d)", caplog.text) == ["6", "7", "8"]
    assert len(done.summary["rows_left_out"]) == 3


@pytest.mark.parametrize(
    ("victim", "labels", "fix"),
    [
        (named, (1, 0), {"label_map": "0=positive,1=negative"}),
        (MODEL, (1, 0), {"label_map": "0=LABEL_1,1=LABEL_0"}),
        (MODEL, ("spam", "ham"), {"classes": "spam,ham"}),
    ],
)
def test_reversed_labels_stop_the_run_with_a_fix_that_works(
    run, rows, write_data, tmp_path, victim, labels, fix
):
    data, out = write_data([(text, labels[label]) for text, label in rows]), tmp_path / "out"
    ((option, value),) = fix.items()
    with pytest.raises(
        InputError, match=f"accuracy is 0%.*100% with `--{option.replace('_', '-')} {value}`"
    ):
        run(victim, data, out, num_examples=-1)
    assert not (out / "results.jsonl").exists()
    assert (
        run(victim, data, out, num_examples=-1, query_budget=1, **fix).summary["clean_accuracy"][
            "rate"
        ]
        == 1
    )


def test_labels_that_are_left_out_stay_out_of_the_advice_on_order(run, rows, write_data):
    data = write_data([(text, 1 - label) for text, label in rows] + [("So-so.", 2)] * 3)
    with pytest.raises(InputError, match="--label-map 0=positive,1=negative,2=skip"):
        run(named, data, num_examples=-1, label_map="2=skip")


def test_a_file_sorted_by_class_gives_a_seeded_sample(run, write_data):
    data = write_data(
        [(f"Film {n} is {'good' if n < 100 else 'bad'}.", int(n < 100)) for n in range(200)]
    )
    first, same, other = (
        run(MODEL, data, num_examples=20, query_budget=1, seed=s) for s in (0, 0, 1)
    )
    assert first.column("example_id") == same.column("example_id") != other.column("example_id")
    assert 4 < sum(first.column("label")) < 16


def test_nothing_left_to_attack_gives_a_null_rate(run, rows, write_data):
    done = run(MODEL, write_data([(text, 1) for text, _ in rows[6:]]), num_examples=-1)
    stored = json.loads((done.folder / "summary.json").read_text(), parse_constant=pytest.fail)
    assert stored["attacks"]["shared-textfooler"]["success_rate"] is None
    assert "Nothing was left" in problems(stored)[0]


def test_a_pair_task_keeps_its_columns_and_its_premise(run, write_data):
    data = write_data([("We saw a film.", "The film is good.", 1)], "premise,hypothesis,label")
    (row,) = run(MODEL, data).rows
    assert row["original"] == {"premise": "We saw a film.", "hypothesis": "The film is good."}
    assert row["adversarial"]["premise"] == "We saw a film."
    assert "good" not in row["adversarial"]["hypothesis"]


def test_a_data_set_from_the_datasets_library_is_matched_by_its_own_names(run, rows, tmp_path):
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["pos", "neg"])
    )
    columns = {"text": [text for text, _ in rows], "label": [1 - label for _, label in rows]}
    datasets.Dataset.from_dict(columns, features).to_parquet(
        tmp_path / "reviews" / "validation.parquet"
    )
    done = run(named, f"{tmp_path}/reviews:validation", query_budget=1)
    assert done.summary["clean_accuracy"]["rate"] == 1


def test_the_limits_on_text_and_file_size(write_data, monkeypatch):
    data = write_data([("good", 1), ("x" * (examples.MAX_TEXT_CHARACTERS + 1), 1), ("bad", 0)])
    assert "line 3: the text is over the limit" in read_examples(data).problems[0]
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read_examples(data)


def test_a_repeated_text_is_attacked_once(run, rows, write_data):
    victim = WordWeights({"good": 2})
    done = run(victim, write_data([rows[0]] * 5 + [rows[-1]] * 2), query_budget=1)
    assert sorted(done.column("example_id")) == [0, 5]
    assert (done.summary["duplicates"], len(victim.seen)) == (5, 2)


@pytest.mark.parametrize("direction", [{"source_class": "positive"}, {"target_class": 0}])
def test_the_sample_follows_the_direction(run, rows, write_data, direction):
    victim = WordWeights({"good": 2})
    data = write_data([(text, CLASSES[label]) for text, label in rows])
    done = run(victim, data, **direction)
    assert done.column("label") == [1] * 4
    assert len(victim.seen) == sum(done.column("victim_queries"))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("这家店的菜很好吃。", True),
        ("Das Essen war wirklich schrecklich und viel zu teuer.", True),
        ("Great acting, terrible plot, lovely music throughout.", False),
        ("10/10", False),
    ],
)
def test_text_that_is_not_english_is_named(text, named):
    warnings, concerns_most = check_language([text, "The film is good."])
    assert (bool(warnings), concerns_most) == (named, False)


def test_the_language_warning_reaches_the_summary(run, write_data):
    done = run(MODEL, write_data([("Фильм очень хороший.", 0)]))
    assert "not to be English" in done.summary["warnings"][0]
    assert "not to be English" in problems(done.summary)[0]


def test_a_direction_by_number_is_refused_where_the_file_counts_otherwise(run, rows, write_data):
    data = write_data([(text, label + 1) for text, label in rows])
    with pytest.raises(InputError, match="label for negative, but the victim's index of positive"):
        run(named, data, source_class=1)
    assert run(named, data, source_class="negative", query_budget=1).column("label") == [0] * 4


def test_a_text_under_two_tags_is_found_under_either(run, write_data):
    data = write_data([("It is bad.", "threat"), ("It is bad.", "rude")])
    options = {"answers": "tags", "source_class": "rude", "query_budget": 1}
    done = run(lambda texts: [{"rude": 0.9, "threat": 0.8}] * len(texts), data, **options)
    assert done.column("file_label") == ["rude"]


def test_a_file_of_one_class_names_the_option(run, write_data):
    with pytest.raises(InputError, match="--classes"):
        run(lambda texts: ["spam"] * len(texts), write_data([("Win now.", "spam")]))


def test_a_zip_archive_may_hold_one_table_without_an_extension(write_data, tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.write(write_data(), "data")  # as pandas names it
    assert read_examples(tmp_path / "data.zip") == read_examples(write_data())

import pytest
from fakes.victims import CLASSES

from textattack_ext.benchmark import judge
from textattack_ext.errors import InputError
from textattack_ext.report import report

SOURCE = """
def victim(texts):
    return [0.9 if "good" in text else 0.3 if "bad" in text else 0.2 for text in texts]

def copy(texts):
    return victim(texts)

def fair(texts):
    return [0.1 if "bad" in text else 0.8 for text in texts]

def harsh(texts):
    return [0.7 if "good" in text else 0.1 for text in texts]

def short_sighted(texts):
    return [0.99 if "good" in text.split(" ", 300)[:300][-1] else 0.4 for text in texts]
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "models.py").write_text(SOURCE)
    return lambda name: f"{tmp_path}/models.py:{name}"


def test_the_default_judge_needs_named_classes_and_the_run_stays_whole(run, model):
    folder = run(model("victim"), num_examples=1).folder
    with pytest.raises(InputError, match="--classes"):
        judge(folder)
    assert report(folder)["finished"]


def test_a_run_takes_another_judge_without_a_change_to_its_rows(run, model):
    done = run(model("victim"), judge=model("fair"), num_examples=6)
    rows = (done.folder / "results.jsonl").read_bytes()
    assert done.summary["all_attacks"]["judged"]["successes"] > 0
    assert judge(done.folder, model("harsh"))["all_attacks"]["judged"]["successes"] == 0
    again = run(model("victim"), judge=None, num_examples=6, out=done.folder)
    assert again.summary["judge"]["model"] == model("harsh")
    assert (done.folder / "results.jsonl").read_bytes() == rows


@pytest.mark.parametrize(
    ("name", "cause"),
    [("victim", "took part"), ("fair", "took part"), ("copy", "just as the victim")],
)
def test_a_judge_must_be_independent_and_is_checked_before_any_attack(
    run, model, tmp_path, name, cause
):
    options = {"attacks": "xai-greybox", "surrogates": [model("fair")], "out": tmp_path / "out"}
    with pytest.raises(InputError, match=cause):
        run(model("victim"), judge=model(name), **options)
    assert not (tmp_path / "out/results.jsonl").exists()


def test_the_judge_reads_all_of_a_long_text(run, model, write_data):
    text = "It is so. " * 200 + "The film is good."
    options = {"judge": model("short_sighted"), "classes": CLASSES}
    summary = run(model("victim"), write_data([(text, 1)]), **options).summary
    assert summary["judge"]["clean_accuracy"]["rate"] == 1
    assert summary["all_attacks"]["judged"]["label_kept"]["of"] == 1
    assert summary["all_attacks"]["judged"]["successes"] == 0

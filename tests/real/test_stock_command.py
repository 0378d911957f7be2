"""The stock command, with real models, in a process of its own."""

import csv
import os
import runpy
import subprocess
import sys

import pytest
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper

from textattack_ext.components import Victim, VictimWindowModification
from textattack_ext.components.text import ExactText
from textattack_ext.plugin.registry import RECIPES

VICTIM = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# The victim calls the first text negative by a hair, so that a swap tips it.
DATA_SET = """
from textattack.datasets import Dataset

dataset = Dataset([
    ("It is a strange, messy and oddly moving picture.", 0),
    ("This blender is loud but it gets the job done.", 1),
    ("!!!", 0),
])
"""


def python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout + done.stderr


def attack(*arguments, **options):
    return python(
        "-m", "textattack", "attack", "--model-from-huggingface", VICTIM, *arguments, **options
    )


@pytest.fixture(scope="module")
def pipeline():
    return transformers.pipeline("text-classification", VICTIM)


def test_plain_transformers_confirms_every_success(tmp_path, pipeline):
    log, data = tmp_path / "log.csv", tmp_path / "data.py"
    data.write_text(DATA_SET)
    output = attack(
        *("--recipe", "xai-greybox^lime_samples=8", "--dataset-from-file", data),
        *("--query-budget", 30, "--log-to-csv", log, "--csv-coloring-style", "plain"),
    )
    assert f"The surrogate {VICTIM} is the victim, and is left out." in output
    with open(log, newline="") as file:
        rows = list(csv.DictReader(file))
    successes = [row for row in rows if row["result_type"] == "Successful"]
    assert len(rows) == 3
    assert successes
    assert all(float(row["num_queries"]) <= 30 for row in rows)
    for row in successes:
        assert (
            pipeline(row["original_text"])[0]["label"]
            != pipeline(row["perturbed_text"])[0]["label"]
        )


def test_the_hook_is_light_and_brings_the_recipes_and_corpora_to_a_new_cache(tmp_path):
    script = """
import importlib.util, sys
assert not {"torch", "nltk", "numpy", "argparse", "textattack_ext.config"} & set(sys.modules)
importlib.util.find_spec("textattack")
from textattack.commands.textattack_cli import main
import nltk
nltk.data.path[:] = nltk.data.path[-1:]
print(len(nltk.corpus.stopwords.words("english")), nltk.corpus.wordnet.synsets("films")[0].name())
sys.argv = ["textattack", "list", "attack-recipes", "--plain"]
main()
"""
    # Without this file TextAttack would try its own downloads.
    (tmp_path / "post_install_check_3").touch()
    output = python("-c", script, env=os.environ | {"TA_CACHE_DIR": str(tmp_path)})
    assert "179 movie.n.01" in output
    assert all(f"\n{name} (" in output for name in [*RECIPES, "textfooler"])
    assert (tmp_path / "textattack-ext/nltk_data/corpora/wordnet/LICENSE").is_file()


def test_register_and_the_attack_files_work_without_the_hook(root):
    script = f"""
import pathlib, runpy, sys
sys.meta_path[:] = [f for f in sys.meta_path if "textattack_ext" not in type(f).__module__]
for path in pathlib.Path({str(root)!r}, "recipes").glob("*.py"):
    print(runpy.run_path(str(path))["attack"].__self__.__name__)
from textattack.attack_args import ATTACK_RECIPE_NAMES
print("registered" if "xai-greybox" in ATTACK_RECIPE_NAMES else "absent")
"""
    assert {*RECIPES.values(), "registered"} <= set(python("-c", script).split())


def test_the_walkthrough_prints_weights_candidates_and_verdicts(root, capsys):
    runpy.run_path(str(root / "examples/greybox_walkthrough.py"), run_name="__main__")
    output = capsys.readouterr().out
    weights, candidates = output.split("Candidates, with")
    assert all(f"  {word}\n" in weights for word in ("bankruptcy", "lack", "Poor"))
    assert candidates.count("[vote ") == candidates.count("google/flan-t5-small: ") > 0


def test_the_stock_wrapper_is_replaced_with_the_same_answers_and_its_window_known(pipeline):
    stock = HuggingFaceModelWrapper(pipeline.model, pipeline.tokenizer)
    texts = ["A fine film.", "Far too long, and never once funny."]
    assert Victim(stock)(texts) == pytest.approx(
        stock(texts).softmax(dim=1).cpu().numpy(), abs=1e-5
    )
    readable = VictimWindowModification(stock)._get_modifiable_indices(ExactText("good " * 5000))
    assert readable == set(range(510))

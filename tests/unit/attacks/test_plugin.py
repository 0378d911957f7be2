"""The stock command, in this process and on a tiny victim, and the corpora's cache."""

import csv
import logging
import sys

import nltk
import pytest
import torch
from textattack import Trainer, TrainingArgs
from textattack.commands import textattack_cli
from textattack.models.wrappers import HuggingFaceModelWrapper

import textattack_ext
from textattack_ext import components
from textattack_ext.config import cache_folder
from textattack_ext.plugin import corpora

VICTIM = """
from textattack.models.wrappers import ModelWrapper

class Router(ModelWrapper):
    model = None

    def __call__(self, texts):
        return [self.scores(text) for text in texts]

    def scores(self, text):
        if text in ("We saw the film.", "We missed the film."):
            return [0.8, 0.1, 0.1] if "saw" in text else [0.1, 0.8, 0.1]
        return [0.1, 0.1, 0.8]

model = Router()
"""
DATA_SET = """
from textattack.datasets import Dataset

dataset = Dataset(
    [("We saw the film.", 0), ("We missed the film.", 1)], label_names=["ham", "spam", "other"]
)
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    textattack_ext.register()
    (tmp_path / "victim.py").write_text(VICTIM)
    (tmp_path / "data.py").write_text(DATA_SET)
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        files = ["--model-from-file", "victim.py", "--dataset-from-file", "data.py"]
        logs = ["--log-to-csv", "log.csv", "--query-budget", "12"]
        monkeypatch.setattr(sys, "argv", ["textattack", "attack", *files, *logs, *arguments])
        textattack_cli.main()
        with open("log.csv", newline="") as log:
            return [row["result_type"] for row in csv.DictReader(log)]

    return command


@pytest.mark.parametrize("recipe", ["stock-phrases", "surface-noise", "deepwordbug"])
@pytest.mark.parametrize(
    ("flags", "outcomes"),
    [
        ([], ["Successful", "Successful"]),
        (["--source-class", "spam"], ["Skipped", "Successful"]),
        (["--source-class", "1", "--target-class", "ham"], ["Skipped", "Failed"]),
        (["--target-class", "other"], ["Successful", "Successful"]),
    ],
)
def test_the_stock_command_takes_a_direction(command, recipe, flags, outcomes):
    assert command("--recipe", recipe, *flags) == outcomes


def test_the_stock_command_keeps_words_from_a_stock_recipe(command):
    kept = "we saw the film,missed"
    assert command("--recipe", "deepwordbug", "--keep-words", kept) == ["Failed", "Successful"]


def test_a_flag_adds_to_a_direction_in_the_recipes_options(command):
    recipe = "stock-phrases^source_class='spam'"
    assert command("--recipe", recipe, "--target-class", "ham") == ["Skipped", "Failed"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--recipe", "input-reduction", "--source-class", "spam"], "is InputReduction"),
        (["--recipe", "stock-phrases", "--target-class", "eggs"], "eggs"),
        (["--recipe", "rl-paraphrase^decoder='top'"], "decoder='top' is not one of: beam"),
        (["--recipe", "xai-greybox^additions=False"], "stock-phrases"),
    ],
)
def test_a_bad_option_is_one_line(command, capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        command(*arguments)
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "Error: " in line]
    assert message in line


def test_interactive_mode_needs_no_data_set(command, monkeypatch, capsys):
    typed = iter(["😍", "We saw the film.", "q"])
    monkeypatch.setattr("builtins.input", lambda: next(typed))
    arguments = ["--model-from-file", "victim.py", "--recipe", "stock-phrases", "--interactive"]
    monkeypatch.setattr(sys, "argv", ["textattack", "attack", *arguments])
    textattack_cli.main()
    output = capsys.readouterr().out
    assert output.count("-->") == 2
    assert "no word that may change" in output


def test_adversarial_training_attacks_the_weights_being_trained(
    build, make_bert, tokenizer, tmp_path, textattack_log
):
    textattack_ext.register()
    rows = ["the film was good,positive", "the plot was bad,negative", "a fine cast,positive"]
    (tmp_path / "data.csv").write_text("\n".join(["text,label", *rows, "a dull film,negative"]))
    data = components.load_dataset(tmp_path / "data.csv", classes=["negative", "positive"])
    wrapper = HuggingFaceModelWrapper(make_bert(), tokenizer)
    attack, errors = build("stock-phrases", wrapper), []

    def answer():
        inputs = tokenizer([rows[0]], return_tensors="pt").to(wrapper.model.device)
        with torch.no_grad():
            return wrapper.model(**inputs).logits.softmax(dim=1).cpu().numpy()

    def attack_and_compare(*example, stock=attack.attack):
        errors.append(abs(attack.goal_function.model([rows[0]]) - answer()).max())
        return stock(*example)

    untrained, attack.attack = answer(), attack_and_compare
    settings = TrainingArgs(
        num_epochs=2,
        learning_rate=0.01,
        num_warmup_steps=0,
        query_budget_train=3,
        output_dir=str(tmp_path / "out"),
    )
    with textattack_log.at_level(logging.WARNING):
        Trainer(wrapper, "classification", attack, data, data, settings).train()
    assert abs(answer() - untrained).max() > 0.01
    assert len(errors) == 4
    assert max(errors) < 1e-4
    assert "not the same model" not in textattack_log.text


def test_textattacks_cache_setting_is_obeyed(monkeypatch, tmp_path):
    monkeypatch.delenv("TA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "general"))
    assert cache_folder() == tmp_path / "general/textattack-ext"
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "chosen"))
    assert cache_folder() == tmp_path / "chosen/textattack-ext"


def test_the_corpora_load_although_the_cache_cannot_be_written(monkeypatch, tmp_path):
    # No folder can be made inside a file, whoever runs the test.
    (tmp_path / "file").touch()
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setattr(nltk.data, "path", [])
    corpora.install()
    corpora.install()
    assert len(nltk.data.path) == 1
    assert nltk.data.find("corpora/stopwords/english").file_size() > 0
    assert nltk.data.find("corpora/wordnet/data.adj").file_size() > 0

"""Models and checkpoints that 0.1.0 and 0.2.0 saved."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest
from fakes.gates import fake_gates
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from textattack_ext.config import FitSettings
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.training import migrations
from textattack_ext.training.checkpoint import FILE, Checkpoint, read_state
from textattack_ext.training.fit import fit
from textattack_ext.training.policy import Policy
from textattack_ext.training.settings import train_settings
from textattack_ext.training.train import train

CLASSES = ("negative", "positive")
PROBES = ["the cast is bad", "a film was great"]


@pytest.fixture
def restored_steps(monkeypatch):
    steps, restore = [], Checkpoint.restore

    def spy(*arguments):
        steps.append(restore(*arguments))
        return steps[-1]

    monkeypatch.setattr(Checkpoint, "restore", spy)
    return steps


def test_a_fitted_model_classifies():
    classifier = Classifier.load("fit")
    assert classifier.classes == CLASSES
    assert classifier(PROBES).argmax(axis=1).tolist() == [0, 1]


def test_a_fit_resumes_to_the_model_that_its_release_made(restored_steps):
    settings = FitSettings(epochs=8, batch_size=8, learning_rate=0.01)
    fit("tiny-bert", "words.csv", "fit-checkpoint", settings=settings, device="cpu")
    assert restored_steps == [3]
    whole, resumed = (Classifier.load(name)(PROBES) for name in ("fit", "fit-checkpoint"))
    assert resumed == pytest.approx(whole, abs=0.02)


def test_a_policy_writes_with_its_adapter():
    trained, base = (Paraphraser.load(name) for name in ("policy", "tiny-t5"))
    assert trained.manifest["victim_queries"] == 153
    assert trained(PROBES[1], count=3) not in ([], base(PROBES[1], count=3))


def resume(victim="models.py:victim", **changes):
    quick = {"max_tokens": 5, "steps": 4, "validate_every": 2, "validation_examples": 3}
    options = {"policy": "tiny-t5", "learning_rate": 0.01, "candidates": 3, "minutes": None}
    settings = train_settings(**quick | options | changes)
    given = {"classes": CLASSES, "settings": settings, "gates": fake_gates(), "progress": False}
    return train(victim, "words.csv", "train-checkpoint", **given)


def test_training_resumes(restored_steps):
    spent = json.loads(Path("train-checkpoint/queries.json").read_text())
    result = resume()
    assert restored_steps == [1]
    assert [validation["step"] for validation in result.validations] == [0, 2, 4]
    assert result.victim_queries > spent["victim"] > 0
    assert Paraphraser.load("train-checkpoint")(PROBES[1], count=3)


@pytest.mark.parametrize(
    "changes",
    [{"seed": 1}, {"adapter_rank": 4}, {"victim": lambda texts: [[0.4, 0.6]] * len(texts)}],
)
def test_another_run_does_not_take_over_the_checkpoint(changes):
    with pytest.raises(InputError, match="other data or settings"):
        resume(**changes)
    assert Path("train-checkpoint", FILE).exists()


def test_a_run_that_is_past_its_steps_ends():
    assert resume(steps=0).validations[-1]["step"] == 1


def test_a_run_from_the_earlier_bundled_policy_survives_a_second_interruption(monkeypatch):
    monkeypatch.setattr(migrations, "BASE_POLICY", "tiny-t5")
    with monkeypatch.context() as patch:
        patch.setattr(Policy, "save", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            resume(policy="bundled")
    assert read_state(Path("train-checkpoint", FILE))[0] == 2
    assert [row["step"] for row in resume(policy="bundled").validations] == [0, 2, 4]


def test_a_run_that_was_searching_imitates_what_it_had_found():
    path = Path("train-checkpoint", FILE)
    with safe_open(path, framework="pt") as saved:
        metadata = saved.metadata()
    state = json.loads(metadata["state"])
    state["run"] |= {"stage": "search", "step": 7, "pairs": [["a film", "a dull film"]]}
    tensors = {key: value.clone() for key, value in load_file(path).items()}
    save_file(tensors, path, metadata | {"state": json.dumps(state)})
    assert [row["stage"] for row in resume().validations][:2] == ["start", "warm start"]

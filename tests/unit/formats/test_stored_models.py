"""Models and checkpoints that 0.1.0 and 0.2.0 saved."""

import json
from pathlib import Path

import pytest
from fakes.gates import fake_gates

from textattack_ext.config import FitSettings
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.training.checkpoint import Checkpoint
from textattack_ext.training.fit import fit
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


def test_training_resumes(restored_steps):
    spent = json.loads(Path("train-checkpoint/queries.json").read_text())
    settings = train_settings(
        policy="tiny-t5",
        search_examples=0,
        guard=False,
        max_tokens=5,
        learning_rate=0.01,
        steps=4,
        validate_every=2,
        validation_examples=3,
        candidates=3,
        minutes=None,
    )
    options = {"classes": CLASSES, "settings": settings, "gates": fake_gates(), "progress": False}
    result = train("models.py:victim", "words.csv", "train-checkpoint", **options)
    assert restored_steps == [1]
    assert [validation["step"] for validation in result.validations] == [0, 2, 4]
    assert result.victim_queries > spent["victim"] > 0
    assert Paraphraser.load("train-checkpoint")(PROBES[1], count=3)

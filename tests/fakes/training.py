"""A tiny T5 trained against a victim that the word `dull` fools."""

import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest

from textattack_ext.training.progress import Progress
from textattack_ext.training.settings import train_settings
from textattack_ext.training.train import train
from textattack_ext.validity import Verdict

TEXTS = [
    " ".join(words)
    for words in itertools.product(
        ("the", "a"), ("film", "plot", "cast"), ("is", "was"), ("good", "great", "fine")
    )
]
QUICK = {
    "max_tokens": 5,
    "learning_rate": 0.01,
    "steps": 4,
    "validate_every": 2,
    "validation_examples": 3,
    "candidates": 3,
    "minutes": None,
    "precision": "float32",
}


class Victim:
    name, classes = "scripted", ("negative", "positive")

    def __init__(self, dies_after=np.inf):
        self.seen, self.dies_after = [], dies_after

    def __call__(self, texts):
        self.seen += texts
        if len(self.seen) > self.dies_after:
            raise KeyboardInterrupt
        return np.array([[0.8, 0.2] if "dull" in text else [0.1, 0.9] for text in texts])


class Gates:
    """Refuses the word `awful`."""

    names = ("length", "contradiction")

    def up_to_meaning(self):
        return self

    def check_pairs(self, pairs):
        return [Verdict({}, "contradiction" if "awful" in new else None) for _, new in pairs]


@pytest.fixture
def run(tmp_path, base_policy, monkeypatch, request):
    data = tmp_path / "data.csv"
    data.write_text("text,label\n" + "".join(f"{text},1\n" for text in TEXTS))
    if "plot" not in request.node.name:
        monkeypatch.setattr(Progress, "draw", lambda *_: None)

    def run(victim, out="policy", preset="default", surrogates=(), pairs=(), **changes):
        result = train(
            victim,
            data,
            tmp_path / out,
            surrogates=surrogates,
            pairs=pairs,
            classes=Victim.classes,
            settings=train_settings(preset, **{"policy": base_policy} | QUICK | changes),
            gates=Gates(),
            progress=False,
        )
        log = map(json.loads, (tmp_path / out / "log.jsonl").read_text().splitlines())
        updates = [row for row in log if "kl" in row]
        return SimpleNamespace(result=result, updates=updates, folder=tmp_path / out)

    return run

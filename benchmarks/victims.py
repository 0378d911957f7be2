"""The benchmarks' victims, fitted into the current folder unless they are there already."""

import random
from pathlib import Path

import pandas as pd

from textattack_ext.config import FitSettings
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.training.fit import fit

CLASSES = ("negative", "positive")
_HARDENING_SENTENCES = 4000


def plain(data: Path) -> str:
    """DistilBERT after one epoch on Rotten Tomatoes."""
    base, train = "distilbert/distilbert-base-uncased", data / "rotten_tomatoes/train.csv"
    return _fitted("plain", base, train, data, FitSettings(epochs=1))


def hardened(data: Path) -> str:
    """The plain victim, fitted further on sentences that start or end with a stock phrase."""
    rng = random.Random(0)
    phrases = (data / "stock_phrases.txt").read_text(encoding="utf-8").splitlines()

    def with_phrase(text: str) -> str:
        phrase = rng.choice(phrases)
        return rng.choice([f"{phrase} , {text}", f"{text.removesuffix(' .')} , {phrase} ."])

    rows = pd.read_csv(data / "rotten_tomatoes/train.csv")
    rows = rows.sample(_HARDENING_SENTENCES, random_state=0)
    rows.assign(text=rows.text.map(with_phrase)).to_csv("phrased.csv", index=False)
    settings = FitSettings(epochs=1, learning_rate=2e-5)
    return _fitted("hardened", plain(data), Path("phrased.csv"), data, settings)


def _fitted(name: str, base: str, train: Path, data: Path, settings: FitSettings) -> str:
    if not read_manifest(name):
        validation = data / "rotten_tomatoes/validation.csv"
        fit(base, train, name, validation=validation, classes=CLASSES, settings=settings)
    return name

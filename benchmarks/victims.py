"""The benchmarks' victims, fitted into the current folder unless they are there already."""

import random
from pathlib import Path

import joblib
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.config import FitSettings
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.training.fit import fit
from textattack_ext.training.settings import train_settings
from textattack_ext.training.train import train

CLASSES = ("negative", "positive")
FINANCIAL_CLASSES = ("negative", "neutral", "positive")
BASE = "distilbert/distilbert-base-uncased"
_ONE_EPOCH = FitSettings(epochs=1)
_HARDENING_SENTENCES, _POLICY_MINUTES = 4000, 30


def plain(data: Path) -> str:
    """DistilBERT after one epoch on Rotten Tomatoes."""
    return _fitted("plain", BASE, data / "rotten_tomatoes", CLASSES)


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
    task = data / "rotten_tomatoes"
    return _fitted("hardened", plain(data), task, CLASSES, settings, Path("phrased.csv"))


def financial(data: Path) -> str:
    """DistilBERT after one epoch on Financial PhraseBank."""
    return _fitted("financial", BASE, data / "financial_phrasebank", FINANCIAL_CLASSES)


def financial_policy(data: Path) -> str:
    """The bundled policy after one `train` against the financial victim."""
    if not read_manifest(name := "financial-policy"):
        files = [data / f"financial_phrasebank/{split}.csv" for split in ("train", "validation")]
        settings = train_settings(minutes=_POLICY_MINUTES)
        train(financial(data), files[0], name, validation=files[1], settings=settings)
    return name


def router(data: Path) -> str:
    """A TF-IDF model for banking77's intents."""
    return tfidf(data, "banking77", "router")


def tfidf(data: Path, task: str, name: str | None = None) -> str:
    """Logistic regression on the TF-IDF of words and word pairs."""
    if not (path := Path(f"{name or f'tfidf-{task}'}.joblib")).exists():
        rows = pd.read_csv(data / task / "train.csv")
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        pipeline = make_pipeline(words, LogisticRegression(C=10, max_iter=1000))
        joblib.dump(pipeline.fit(rows.text, rows.get("label_name", rows.label)), path)
    return str(path)


def _fitted(
    name: str,
    base: str,
    task: Path,
    classes: tuple[str, ...],
    settings: FitSettings = _ONE_EPOCH,
    training: Path | None = None,
) -> str:
    if not read_manifest(name):
        training, validation = training or task / "train.csv", task / "validation.csv"
        fit(base, training, name, validation=validation, classes=classes, settings=settings)
    return name

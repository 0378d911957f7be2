"""The texts and the classifiers that the bundled policy trains against."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.config import SURROGATE_PRESETS
from textattack_ext.models.classifier import Classifier
from weights.meaning import corpus as graded
from weights.policy.corpus import DATA

_POLAR = ["negative", "positive"]
_LONGEST = 26
# By victim, the number of its texts.
_TEXTS = {"film": 3600, "film words": 600, "opinions": 1500, "banking": 900}
_OPINIONATED = ("reviews", "business", "opinions", "social")
_SURE = 0.98


class Victims:
    """Several classifiers as one. The first text of a pair names the one that reads the second."""

    def __init__(self, data: Path, film_model: str) -> None:
        film = pd.read_csv(data / "rotten_tomatoes/train.csv")
        film["label"] = film.label.map(_POLAR.__getitem__)
        banking = pd.read_csv(data / "banking77/train.csv")
        banking["label"] = banking.label_name
        self.classes = [*_POLAR, *sorted(set(banking.label))]
        sst2 = Classifier.load(SURROGATE_PRESETS["default"][0].model)
        # Each with the place of its first class.
        self._models = {
            "film": (Classifier.load(film_model), 0),
            "film words": (_bag_of_words(film), 0),
            "opinions": (sst2, 0),
            "banking": (_bag_of_words(banking), len(_POLAR)),
        }
        self._labelled = {"film": film, "film words": film, "banking": banking}

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        scores = np.zeros((len(pairs), len(self.classes)))
        for name, (model, first) in self._models.items():
            if rows := [row for row, pair in enumerate(pairs) if pair[0] == name]:
                own = model([pairs[row][1] for row in rows])
                scores[rows, first : first + own.shape[1]] = own
        return scores

    def examples(self) -> pd.DataFrame:
        parts = []
        for seed, (name, table) in enumerate((self._labelled | self._opinions()).items()):
            short = table[table.text.str.split().str.len().between(4, _LONGEST)]
            drawn = short.sample(min(_TEXTS[name], len(short)), random_state=seed)
            parts.append(drawn.assign(premise=name, hypothesis=drawn.text))
        return pd.concat(parts)[["premise", "hypothesis", "label"]]

    def _opinions(self) -> dict[str, pd.DataFrame]:
        """The model-written sentences have no labels, so the victim's sure answers serve."""
        rows = graded.read("lattices.jsonl") + graded.read(DATA / "lattices.jsonl")
        texts = [row["source"] for row in rows if row["domain"] in _OPINIONATED]
        scores = self._models["opinions"][0](texts)
        table = pd.DataFrame({"text": texts, "label": np.array(_POLAR)[scores.argmax(axis=1)]})
        return {"opinions": table[scores.max(axis=1) >= _SURE]}


def _bag_of_words(rows: pd.DataFrame) -> Callable[[list[str]], np.ndarray]:
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=5, max_iter=1000))
    return pipeline.fit(rows.text, rows.label).predict_proba

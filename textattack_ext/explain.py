"""Explainers: how much each word adds to a model's score for the true class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from textattack_ext.errors import require_count

# Scores the text once for each set of word positions to delete from it.
Scorer = Callable[[Sequence[frozenset[int]]], np.ndarray]


class Explainer(Protocol):
    def __call__(
        self, word_count: int, score: Scorer, *, max_samples: int | None = None, seed: int = 0
    ) -> np.ndarray:
        """One weight for each word, from at most `max_samples` texts with a word deleted."""


@dataclass(frozen=True)
class Lime:
    """LIME over word positions. By default the number of samples grows with the text."""

    samples: int | None = None

    def __post_init__(self) -> None:
        if self.samples is not None:
            require_count("lime_samples", self.samples, minimum=2)

    def __call__(
        self, word_count: int, score: Scorer, *, max_samples: int | None = None, seed: int = 0
    ) -> np.ndarray:
        from lime.lime_text import LimeTextExplainer

        samples = self.samples or min(8 + 3 * word_count // 2, 300)
        if max_samples is not None:
            samples = min(samples, max_samples + 1)  # LIME's first sample is the whole text
        if word_count == 0 or samples < 2:
            return np.zeros(word_count)
        everything = frozenset(range(word_count))

        def score_samples(kept: list[str]) -> np.ndarray:
            deletions = [everything - set(map(int, sample.split())) for sample in kept]
            distinct = list(dict.fromkeys(deletions))
            scores = dict(zip(distinct, score(distinct), strict=True))
            return np.array([[scores[deleted]] for deleted in deletions])

        # LIME is shown positions in place of words: its own splitting disagrees with TextAttack's,
        # and it would treat a repeated word as one.
        explanation = LimeTextExplainer(
            feature_selection="none", random_state=seed
        ).explain_instance(
            " ".join(map(str, range(word_count))),
            score_samples,
            labels=(0,),
            num_features=word_count,
            num_samples=samples,
        )
        weights = np.zeros(word_count)
        for position, weight in explanation.as_list(label=0):
            weights[int(position)] = weight
        return weights


@dataclass(frozen=True)
class LeaveOneOut:
    """The fall in score when a word is deleted. Short of samples, neighbours go together."""

    def __call__(
        self, word_count: int, score: Scorer, *, max_samples: int | None = None, seed: int = 0
    ) -> np.ndarray:
        weights = np.zeros(word_count)
        count = word_count if max_samples is None else min(word_count, max_samples)
        if count > 0:
            groups = np.array_split(np.arange(word_count), count)
            whole, *rest = score([frozenset(), *(frozenset(group.tolist()) for group in groups)])
            for group, without in zip(groups, rest, strict=True):
                weights[group] = whole - without
        return weights


@dataclass(frozen=True)
class NoExplainer:
    """Every word weighs nothing. It shows what the others add."""

    def __call__(
        self, word_count: int, score: Scorer, *, max_samples: int | None = None, seed: int = 0
    ) -> np.ndarray:
        return np.zeros(word_count)

"""The meaning gate: an estimate of the chance that a careful reader grades a rewrite valid."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from textattack_ext.config import ASSETS, BUNDLED, GateSettings
from textattack_ext.errors import InputError, first_line
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import shared_encoder
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.text.spelling import LOOKALIKES
from textattack_ext.validity.gate import Gate, Pair
from textattack_ext.validity.meaning import restructured
from textattack_ext.validity.meaning.edits import GradedRewrite, changes
from textattack_ext.validity.meaning.grader import EditGrader
from textattack_ext.validity.meaning.rules import broken_rule
from textattack_ext.validity.screening import screened

# The features were learned with this encoder, whichever one the similarity gate has.
ENCODER = "sentence-transformers/paraphrase-MiniLM-L12-v2"
# A reader cannot tell these apart.
_AS_READ = str.maketrans({lookalike: letter for letter, lookalike in LOOKALIKES.items()})


class MeaningScorer(torch.nn.Module):
    """`weights` are those of a logistic regression on `whole_features`, the intercept first."""

    def __init__(
        self, grader: EditGrader, inference: Classifier, encoder: Any, weights: Sequence[float]
    ) -> None:
        super().__init__()
        self.grader, self.inference, self.encoder = grader, inference, encoder
        self.weights = np.array(weights)

    def forward(self, pairs: Sequence[Pair], *, rough: bool = False) -> np.ndarray:
        """From 0 to 1. A pair that breaks a rule, or is too long to be read, gets 0."""
        pairs = [(old.translate(_AS_READ), new.translate(_AS_READ)) for old, new in pairs]
        readable = set(filter(self.grader.can_read, {text for pair in pairs for text in pair}))
        rewrites = self.graded(
            [p for p in dict.fromkeys(pairs) if readable.issuperset(p) and not broken_rule(*p)],
            rough=rough,
        )
        scores = {(r.original, r.text): r.score for r in rewrites}
        if whole := list(filter(restructured.is_restructured, rewrites)):
            features = restructured.whole_features(whole, self.inference, self.encoder)
            learned = expit(self.weights[0] + features @ self.weights[1:])
            texts = [(r.original, r.text) for r in whole]
            scores.update(zip(texts, learned * self.inference.reads_whole(texts), strict=True))
        return np.array([scores.get(pair, 0.0) for pair in pairs])

    def graded(self, pairs: Sequence[Pair], *, rough: bool = False) -> list[GradedRewrite]:
        edits = [changes(*pair) for pair in pairs]
        flat = [(pair[0], edit) for pair, found in zip(pairs, edits, strict=True) for edit in found]
        grades = np.split(
            self.grader(flat, rough=rough), np.cumsum(list(map(len, edits)), dtype=int)
        )
        return [GradedRewrite(*pairs[at], edits[at], grades[at]) for at in range(len(pairs))]


class MeaningGate(Gate):
    name, higher_is_better = "meaning", True

    def __init__(self, scorer: MeaningScorer, floor: float) -> None:
        super().__init__()
        self.scorer, self.floor = scorer, floor
        base = scorer.grader.network.encoder.config.name_or_path
        self.model_names = (base, ENCODER, restructured.INFERENCE_MODEL)

    @classmethod
    def load(cls, settings: GateSettings | None = None) -> "MeaningGate":
        settings = settings or GateSettings()
        return cls(shared_scorer(settings.meaning_model, best_device()), settings.min_meaning)

    def forward(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        # The searches weigh edits by the scores that pass.
        scores = screened(self.scorer, pairs, self.floor, self.scorer, exact_above=True)
        return scores, scores >= self.floor


@functools.lru_cache(maxsize=2)
def shared_scorer(name: str, _: torch.device) -> MeaningScorer:
    """One copy for the gate and for the searches that screen their edits with it."""
    folder = ASSETS / "meaning" if name == BUNDLED else Path(name).expanduser()
    try:
        manifest = read_manifest(str(folder))
        weights, offset = manifest["whole_weights"], manifest["phrase_offset"]
        encoder = shared_encoder(ENCODER)
        inference = Classifier.load(restructured.INFERENCE_MODEL)
        grader = EditGrader.load(folder)
        grader.phrase_offset = offset
        return MeaningScorer(grader, inference, encoder, weights)
    except KeyError:
        raise InputError(f"meaning_model: {name} is not the folder of a meaning gate.") from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the meaning gate ({first_line(error.__cause__ or error)}). It needs its "
            f"base model, {ENCODER} and {restructured.INFERENCE_MODEL}. "
            "--constraints paper does without it, except in xai-greybox's default search."
        ) from error

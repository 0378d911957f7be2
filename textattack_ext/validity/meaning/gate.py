"""The meaning gate: an estimate of the chance that a careful reader grades a rewrite valid."""

import functools
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from textattack_ext.config import ASSETS, BUNDLED, GateSettings
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import shared_encoder
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.text.edits import Edit
from textattack_ext.text.spelling import LOOKALIKES
from textattack_ext.validity.gate import Gate, Pair
from textattack_ext.validity.meaning import restructured
from textattack_ext.validity.meaning.edits import changes
from textattack_ext.validity.meaning.grader import EditGrader
from textattack_ext.validity.meaning.rules import broken_rule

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

    def forward(self, pairs: Sequence[Pair]) -> np.ndarray:
        """From 0 to 1. A pair that breaks a rule, or is too long to be read, gets 0."""
        pairs = [(old.translate(_AS_READ), new.translate(_AS_READ)) for old, new in pairs]
        edits = {
            pair: changes(*pair)
            for pair in pairs
            if all(map(self.grader.can_read, pair)) and not broken_rule(*pair)
        }
        scores = dict(zip(edits, self.edit_scores(edits), strict=True))
        if whole := [p for p in edits if restructured.is_restructured(p, edits[p])]:
            features = self.features({pair: edits[pair] for pair in whole})
            learned = expit(self.weights[0] + features @ self.weights[1:])
            scores.update(zip(whole, learned * self.inference.reads_whole(whole), strict=True))
        return np.array([scores.get(pair, 0.0) for pair in pairs])

    def edit_scores(self, edits: dict[Pair, list[Edit]]) -> np.ndarray:
        """Between the product of the edits' chances, which punishes length, and their mean."""
        flat = [(sentence, edit) for (sentence, _), found in edits.items() for edit in found]
        valid = iter(self.grader(flat)[:, 0])
        return np.array(
            [
                np.prod(list(islice(valid, len(found)))) ** (max(1, len(found)) ** -0.5)
                for found in edits.values()
            ]
        )

    def features(self, edits: dict[Pair, list[Edit]]) -> np.ndarray:
        return restructured.whole_features(
            list(edits), list(edits.values()), self.edit_scores(edits), self.inference, self.encoder
        )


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
        scores = self.scorer(pairs)
        return scores, scores >= self.floor


@functools.lru_cache(maxsize=2)
def shared_scorer(name: str, _: torch.device) -> MeaningScorer:
    """One copy for the gate and for the searches that screen their edits with it."""
    folder = ASSETS / "meaning" if name == BUNDLED else Path(name).expanduser()
    if "whole_weights" not in (manifest := read_manifest(str(folder))):
        raise InputError(f"meaning_model: {name} is not the folder of a meaning gate.")
    encoder = shared_encoder(ENCODER)
    inference = Classifier.load(restructured.INFERENCE_MODEL, "constraints='paper'")
    grader = EditGrader.load(folder, encoder)
    return MeaningScorer(grader, inference, encoder, manifest["whole_weights"])

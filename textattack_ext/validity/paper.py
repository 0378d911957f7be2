"""The five gates of the constraint-enforcing-reward paper (§3.5, Table 6)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from textattack_ext.data import Text
from textattack_ext.data.labels import class_key
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import Encoder, UniversalEncoder
from textattack_ext.validity.contrast import added_contrast_phrases
from textattack_ext.validity.gate import Gate, Pair, remembered
from textattack_ext.validity.screening import screened

# A search asks about the same originals again and again.
_ORIGINALS_REMEMBERED = 2**12


class LengthGate(Gate):
    name = "length"

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.limit = limit

    def forward(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        scores = np.array([abs(len(new) - len(old)) for old, new in pairs])
        return scores, (scores <= self.limit) & [bool(new.strip()) for _, new in pairs]


class ContrastGate(Gate):
    name = "contrast"

    def forward(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        scores = np.array([added_contrast_phrases(*pair) for pair in pairs])
        return scores, scores == 0


class SimilarityGate(Gate):
    name, higher_is_better = "similarity", True

    def __init__(self, encoder: Encoder | UniversalEncoder, model_name: str, floor: float) -> None:
        super().__init__()
        self.encoder, self.floor, self.model_names = encoder, floor, (model_name,)
        self._originals: dict[str, np.ndarray] = {}

    def forward(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        old, new = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        before = remembered(self.encoder, old, self._originals, _ORIGINALS_REMEMBERED)
        scores = (before * self.encoder(new)).sum(axis=1)
        whole = np.logical_and(self.encoder.reads_whole(old), self.encoder.reads_whole(new))
        return scores, (scores >= self.floor) & whole


class AcceptabilityGate(Gate):
    """With `relative`, an original that scores below the floor lowers it to its own score."""

    name, higher_is_better = "acceptability", True

    def __init__(self, classifier: Classifier, index: int, floor: float, *, relative: bool) -> None:
        super().__init__()
        self.classifier, self.floor, self.relative = classifier, floor, relative
        self.model_names = (classifier.model.name_or_path,)
        self._acceptable = _class_of(classifier, "acceptable", index)
        self._originals: dict[str, np.ndarray] = {}

    def forward(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        old, new = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        score = partial(_probabilities, self.classifier, self._acceptable)
        floors = np.full(len(pairs), self.floor)
        if self.relative:
            floors = floors.clip(max=remembered(score, old, self._originals, _ORIGINALS_REMEMBERED))
        scores = screened(score, new, floors, self.classifier)
        return scores, (scores >= floors) & self.classifier.reads_whole(new)


class ContradictionGate(Gate):
    name = "contradiction"

    def __init__(self, classifier: Classifier, index: int | None, limit: float) -> None:
        super().__init__()
        self.classifier, self.limit = classifier, limit
        self.model_names = (classifier.model.name_or_path,)
        self._contradicts = _class_of(classifier, "contradiction", index)

    def forward(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        score = partial(_probabilities, self.classifier, self._contradicts)
        scores = screened(score, pairs, self.limit, self.classifier)
        return scores, (scores <= self.limit) & self.classifier.reads_whole(pairs)


def _probabilities(
    classifier: Classifier, index: int, texts: Sequence[Text], *, rough: bool = False
) -> np.ndarray:
    return classifier(texts, rough=rough)[:, index]


def _class_of(classifier: Classifier, name: str, fallback: int | None) -> int:
    keys = [class_key(label) for label in classifier.classes]
    if name in keys:
        return keys.index(name)
    if fallback is None or not 0 <= fallback < len(keys):
        raise InputError(
            f"{classifier.name} has no class named {name!r}. Give its index as {name}_class."
        )
    return fallback

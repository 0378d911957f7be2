"""One implementation of the constraint set, for searches, rewards and last checks alike."""

import copy
import functools
import gc
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from textattack_ext.alignment import changed_fields
from textattack_ext.config import ASSETS, BUNDLED_ACCEPTABILITY, GateSettings
from textattack_ext.data import Text
from textattack_ext.data.labels import class_key
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.devices import best_device
from textattack_ext.models.encoder import (
    Encoder,
    UniversalEncoder,
    forget_shared_encoders,
    shared_encoder,
)
from textattack_ext.validity.contrast import added_contrast_phrases

# Cheapest first. A candidate that fails one gate is not shown to the later ones.
GATES = ("length", "contrast", "similarity", "acceptability", "contradiction")
_HIGHER_IS_BETTER = {"similarity", "acceptability"}
_CACHED_SENTENCES = 2**15

Pair = tuple[str, str]


@dataclass(frozen=True)
class Verdict:
    """The score of each gate that ran; over several changed sentences, the worst."""

    scores: dict[str, float]
    failed_gate: str | None = None

    @property
    def passed(self) -> bool:
        return self.failed_gate is None


class Gates(torch.nn.Module):
    def __init__(
        self,
        settings: GateSettings,
        *,
        encoder: Encoder | UniversalEncoder,
        acceptability: Classifier,
        contradiction: Classifier,
    ) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = encoder
        self.acceptability = acceptability
        self.contradiction = contradiction
        self._acceptable = _class_of(acceptability, "acceptable", settings.acceptable_class)
        self._contradicts = _class_of(contradiction, "contradiction", settings.contradiction_class)
        self._verdicts: dict[Pair, Verdict] = {}
        self._originals: dict[str, tuple[np.ndarray, float]] = {}

    @staticmethod
    def load(settings: GateSettings) -> "Gates":
        """Attacks with the same settings and device share one copy of the models."""
        return Gates._load(settings, best_device())

    @staticmethod
    @functools.lru_cache(maxsize=2)
    def _load(settings: GateSettings, _: torch.device) -> "Gates":
        acceptability = settings.acceptability_model
        if acceptability == BUNDLED_ACCEPTABILITY:
            acceptability = str(ASSETS / "acceptability")
        return Gates(
            settings,
            encoder=shared_encoder(settings.similarity_model),
            acceptability=Classifier.load(acceptability, "acceptability_model"),
            contradiction=Classifier.load(settings.contradiction_model, "contradiction_model"),
        )

    @staticmethod
    def unload() -> None:
        """Free the shared models, once nothing else holds them."""
        Gates._load.cache_clear()
        forget_shared_encoders()
        gc.collect()  # an attack and its search refer to each other

    def with_own_cache(self) -> "Gates":
        """The same models, for another example in flight."""
        twin = copy.copy(self)
        twin._verdicts, twin._originals = {}, {}
        return twin

    @property
    def model_names(self) -> list[str]:
        bases = [self.acceptability.model.name_or_path, self.contradiction.model.name_or_path]
        return [self.settings.similarity_model, *bases]

    def check(self, original: Text, candidates: Sequence[Text]) -> list[Verdict]:
        """Judge each changed sentence of each candidate against its own original."""
        return self.check_pairs([(original, candidate) for candidate in candidates])

    def check_pairs(self, texts: Sequence[tuple[Text, Text]]) -> list[Verdict]:
        """`check` for candidates of several originals, which then share batches."""
        if len(self._verdicts) > _CACHED_SENTENCES:
            self.clear_cache()
        changes = [changed_fields(original, candidate) for original, candidate in texts]
        unseen = dict.fromkeys(p for pairs in changes for p in pairs if p not in self._verdicts)
        self._verdicts |= self._judge(list(unseen))
        return [_combine([self._verdicts[pair] for pair in pairs]) for pairs in changes]

    def clear_cache(self) -> None:
        self._verdicts.clear()
        self._originals.clear()

    def _judge(self, pairs: list[Pair]) -> dict[Pair, Verdict]:
        scores: dict[Pair, dict[str, float]] = {pair: {} for pair in pairs}
        failed: dict[Pair, str] = {}
        for gate in GATES:
            if not (pairs := [pair for pair in pairs if pair not in failed]):
                break
            for pair, score, passed in zip(pairs, *getattr(self, f"_{gate}")(pairs), strict=True):
                scores[pair][gate] = float(score)
                if not passed:
                    failed[pair] = gate
        return {pair: Verdict(scores[pair], failed.get(pair)) for pair in scores}

    # Each gate gives scores and passes. A model gate refuses a sentence that it cannot read
    # whole, since the edit might lie in the part cut off.

    def _length(self, pairs: list[Pair]) -> tuple[np.ndarray, np.ndarray]:
        scores = np.array([abs(len(new) - len(old)) for old, new in pairs])
        present = np.array([bool(new.strip()) for _, new in pairs])
        return scores, (scores <= self.settings.max_length_difference) & present

    def _contrast(self, pairs: list[Pair]) -> tuple[np.ndarray, np.ndarray]:
        scores = np.array([added_contrast_phrases(*pair) for pair in pairs])
        return scores, scores == 0

    def _similarity(self, pairs: list[Pair]) -> tuple[np.ndarray, np.ndarray]:
        old, new = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        self._study(old)
        scores = (self.encoder(new) * np.array([self._originals[text][0] for text in old])).sum(1)
        whole = np.logical_and(self.encoder.reads_whole(old), self.encoder.reads_whole(new))
        return scores, (scores >= self.settings.min_similarity) & whole

    def _acceptability(self, pairs: list[Pair]) -> tuple[np.ndarray, np.ndarray]:
        new = [pair[1] for pair in pairs]
        scores = self.acceptability(new)[:, self._acceptable]
        floors = np.full(len(pairs), self.settings.min_acceptability, dtype=float)
        if self.settings.relative_acceptability:
            floors = np.minimum(floors, [self._originals[old][1] for old, _ in pairs])
        return scores, (scores >= floors) & np.array(self.acceptability.reads_whole(new))

    def _contradiction(self, pairs: list[Pair]) -> tuple[np.ndarray, np.ndarray]:
        scores = self.contradiction(pairs)[:, self._contradicts]
        whole = np.array(self.contradiction.reads_whole(pairs))
        return scores, (scores <= self.settings.max_contradiction) & whole

    def _study(self, originals: list[str]) -> None:
        """Note each original sentence's embedding and acceptability."""
        if new := [text for text in dict.fromkeys(originals) if text not in self._originals]:
            scores = zip(
                self.encoder(new), self.acceptability(new)[:, self._acceptable], strict=True
            )
            self._originals.update(zip(new, scores, strict=True))


def _combine(verdicts: list[Verdict]) -> Verdict:
    scores = {}
    for gate in GATES:
        if values := [verdict.scores[gate] for verdict in verdicts if gate in verdict.scores]:
            scores[gate] = min(values) if gate in _HIGHER_IS_BETTER else max(values)
    failures = [verdict.failed_gate for verdict in verdicts if verdict.failed_gate]
    return Verdict(scores, min(failures, key=GATES.index, default=None))


def _class_of(classifier: Classifier, name: str, fallback: int | None) -> int:
    keys = [class_key(label) for label in classifier.classes]
    if name in keys:
        return keys.index(name)
    if fallback is None or not 0 <= fallback < len(keys):
        raise InputError(
            f"{classifier.name} has no class named {name!r}. Give its index as {name}_class."
        )
    return fallback

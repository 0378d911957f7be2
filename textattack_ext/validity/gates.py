"""One implementation of the constraint set, for searches, rewards and last checks alike."""

import functools
import gc
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch

from textattack_ext.config import ASSETS, BUNDLED, GateSettings
from textattack_ext.data import Text
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import forget_shared_encoders, shared_encoder
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.text.alignment import changed_fields
from textattack_ext.validity import paper
from textattack_ext.validity.gate import Gate, Pair
from textattack_ext.validity.meaning.gate import MeaningGate, shared_scorer
from textattack_ext.validity.meaning.restructured import INFERENCE_MODEL

_CACHED_SENTENCES = 2**15


@dataclass(frozen=True)
class Verdict:
    """The score of each gate that ran; over several changed sentences, the worst."""

    scores: dict[str, float]
    failed_gate: str | None = None

    @property
    def passed(self) -> bool:
        return self.failed_gate is None


class Gates(torch.nn.Module):
    """Gates in order. A candidate that fails one is not shown to the later ones."""

    def __init__(self, settings: GateSettings, gates: Iterable[Gate]) -> None:
        super().__init__()
        self.settings = settings
        self.members = list(gates)
        self._movable = torch.nn.ModuleList(self.members)
        self._verdicts: dict[Pair, Verdict] = {}

    @staticmethod
    def load(settings: GateSettings) -> "Gates":
        """Attacks with the same settings and device share one copy of the models."""
        return _loaded(settings, best_device())

    @staticmethod
    def unload() -> None:
        """Free the shared models, once nothing else holds them."""
        _loaded.cache_clear()
        shared_scorer.cache_clear()
        forget_shared_encoders()
        gc.collect()  # an attack and its search refer to each other

    def up_to_meaning(self) -> "Gates":
        """The cheap ones, which refuse the most. Without a meaning gate, all of them."""
        if self.meaning is None:
            return self
        return Gates(self.settings, self.members[: self.members.index(self.meaning) + 1])

    def with_own_cache(self) -> "Gates":
        """The same models, for another example in flight."""
        return Gates(self.settings, self.members)

    @property
    def names(self) -> list[str]:
        return [gate.name for gate in self.members]

    @property
    def meaning(self) -> Gate | None:
        return next((gate for gate in self.members if gate.name == MeaningGate.name), None)

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys(name for gate in self.members for name in gate.model_names))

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
        return [self._worst([self._verdicts[pair] for pair in pairs]) for pairs in changes]

    def clear_cache(self) -> None:
        self._verdicts.clear()

    def _judge(self, pairs: list[Pair]) -> dict[Pair, Verdict]:
        scores: dict[Pair, dict[str, float]] = {pair: {} for pair in pairs}
        failed: dict[Pair, str] = {}
        for gate in self.members:
            if not (pairs := [pair for pair in pairs if pair not in failed]):
                break
            for pair, score, passed in zip(pairs, *gate(pairs), strict=True):
                scores[pair][gate.name] = float(score)
                if not passed:
                    failed[pair] = gate.name
        return {pair: Verdict(scores[pair], failed.get(pair)) for pair in scores}

    def _worst(self, verdicts: list[Verdict]) -> Verdict:
        scores = {}
        for gate in self.members:
            if values := [v.scores[gate.name] for v in verdicts if gate.name in v.scores]:
                scores[gate.name] = min(values) if gate.higher_is_better else max(values)
        failures = [verdict.failed_gate for verdict in verdicts if verdict.failed_gate]
        return Verdict(scores, min(failures, key=self.names.index, default=None))


@functools.lru_cache(maxsize=2)
def _loaded(settings: GateSettings, _: torch.device) -> Gates:
    acceptability = settings.acceptability_model
    if acceptability == BUNDLED:
        acceptability = str(ASSETS / "acceptability")
    meaning = [] if settings.constraints == "paper" else [MeaningGate.load(settings)]
    contradiction = settings.contradiction_model
    # Cheapest first. The meaning gate reads a sentence once for all of its candidates.
    gates = [
        paper.LengthGate(settings.max_length_difference),
        paper.ContrastGate(),
        *meaning,
        paper.SimilarityGate(
            shared_encoder(settings.similarity_model),
            settings.similarity_model,
            settings.similarity_floor,
        ),
        paper.AcceptabilityGate(
            Classifier.load(acceptability, "acceptability_model"),
            settings.acceptable_class,
            settings.min_acceptability,
            relative=settings.relative_acceptability,
        ),
        paper.ContradictionGate(
            meaning[0].scorer.inference
            if meaning and contradiction == INFERENCE_MODEL
            else Classifier.load(contradiction, "contradiction_model"),
            settings.contradiction_class,
            settings.max_contradiction,
        ),
    ]
    return Gates(settings, gates)

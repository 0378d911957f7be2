"""Equation 7: damage to the victim, paid only for a rewrite that keeps the constraints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textattack_ext.training.distributed import ProcessGroup
from textattack_ext.training.settings import TrainSettings
from textattack_ext.training.targets import TargetModels
from textattack_ext.training.tasks import Task
from textattack_ext.validity import Gates, guard
from textattack_ext.victims.answers import log_odds

# Before the gates. "new" refuses a copy, or a text that lost a piece.
_FIRST_CHECKS = ("new", "guard")
_GATED_AT_A_TIME = 2


@dataclass(frozen=True)
class Score:
    reward: float = 0.0
    fooled: bool = False
    refused_by: str | None = None


def margin(probabilities: np.ndarray, label: int) -> float:
    """The log-odds of the true class against its strongest rival."""
    true, rival = probabilities[label], np.delete(probabilities, label).max()
    return float(log_odds(true / (true + rival)))


def reward_for(before: np.ndarray, after: np.ndarray, label: int, settings: TrainSettings) -> float:
    """The reward of a valid rewrite that moved the probabilities from `before` to `after`."""
    if settings.damage == "probability":
        damage = before[label] - after[label]
    else:
        damage = 1 - margin(after, label) / max(margin(before, label), 1e-6)
    return float(np.clip(settings.multiplier * damage, 0, settings.max_reward))


class Reward:
    def __init__(
        self, settings: TrainSettings, gates: Gates | ProcessGroup, targets: TargetModels
    ) -> None:
        self.settings, self.gates, self.targets = settings, gates, targets

    def __call__(self, rewrites: Sequence[tuple[Task, str | None]]) -> list[Score]:
        """Only valid rewrites reach the victim."""
        refusals = [self._cheap_refusal(task, rewrite) for task, rewrite in rewrites]
        kept = {
            index: (task, rewrite)
            for index, (task, rewrite) in enumerate(rewrites)
            if rewrite and not refusals[index]
        }
        verdicts = self.gates.check_pairs([(t.original, t.rewritten(r)) for t, r in kept.values()])
        for index, verdict in zip(kept, verdicts, strict=True):
            refusals[index] = verdict.failed_gate
        valid = {index: pair for index, pair in kept.items() if not refusals[index]}
        scores = dict(zip(valid, self._score(list(valid.values())), strict=True))
        return [scores.get(i, Score(refused_by=refusal)) for i, refusal in enumerate(refusals)]

    def best(self, task: Task, rewrites: Sequence[str]) -> tuple[str | None, Score]:
        """The most damaging valid rewrite. The victim goes first: it costs less than the gates."""
        allowed = [rewrite for rewrite in rewrites if not self._cheap_refusal(task, rewrite)]
        scores = self._score([(task, rewrite) for rewrite in allowed])
        ranked = sorted(
            (
                pair
                for pair in zip(allowed, scores, strict=True)
                if pair[1].reward or pair[1].fooled
            ),
            key=lambda pair: (not pair[1].fooled, -pair[1].reward),
        )
        for start in range(0, len(ranked), _GATED_AT_A_TIME):
            some = ranked[start : start + _GATED_AT_A_TIME]
            verdicts = self.gates.check_pairs([(task.original, task.rewritten(r)) for r, _ in some])
            for pair, verdict in zip(some, verdicts, strict=True):
                if verdict.passed:
                    return pair
        return None, Score()

    def _cheap_refusal(self, task: Task, rewrite: str | None) -> str | None:
        if not rewrite:
            return "new"
        faulty = self.settings.guard and guard.objection(task.original, task.rewritten(rewrite))
        return "guard" if faulty else None

    def _score(self, rewrites: Sequence[tuple[Task, str]]) -> list[Score]:
        answers = self.targets([(task, task.rewritten(rewrite)) for task, rewrite in rewrites])
        return [
            Score(
                reward_for(np.array(self.targets.clean[t.key]), after, t.label, self.settings),
                fooled=int(after.argmax()) != t.label,
            )
            for (t, _), after in zip(rewrites, answers, strict=True)
        ]


def pass_rates(scores: Sequence[Score], gate_names: Sequence[str]) -> dict[str, float | None]:
    """For each check, the share that passed of the samples that reached it."""
    rates: dict[str, float | None] = {}
    reached = len(scores)
    for check in (*_FIRST_CHECKS, *gate_names):
        refused = sum(score.refused_by == check for score in scores)
        rates[check] = 1 - refused / reached if reached else None
        reached -= refused
    return rates

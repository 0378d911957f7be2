"""Equation 7: damage to the victim, paid only for a rewrite that keeps the constraints."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from textattack_ext.data import Text
from textattack_ext.training.distributed import ProcessGroup
from textattack_ext.training.settings import TrainSettings
from textattack_ext.training.targets import TargetModels
from textattack_ext.training.tasks import Task
from textattack_ext.validity import Verdict, guard
from textattack_ext.victims.answers import log_odds

# Before the gates. "new" refuses a copy, or a text that lost a piece.
_FIRST_CHECKS = ("new", "guard")
# The gates after the meaning gate take as long as the victim, and refuse few of the rewrites that
# reach them. They see those that fool the victim, or whose damage earns this share of the most.
_FULLY_GATED = 1 / 3


@dataclass(frozen=True)
class Score:
    reward: float = 0.0
    fooled: bool = False
    refused_by: str | None = None
    # It passed the meaning gate, and earned too little to be shown to the later ones.
    spared: bool = False


def margin(probabilities: np.ndarray, label: int) -> float:
    """The log-odds of the true class against its strongest rival."""
    true, rival = probabilities[label], np.delete(probabilities, label).max()
    return float(log_odds(true / (true + rival)))


def reward_for(before: np.ndarray, after: np.ndarray, label: int, settings: TrainSettings) -> float:
    """The reward of a valid rewrite that moved the probabilities from `before` to `after`."""
    if settings.damage == "probability":
        return float(np.clip(settings.multiplier * (before - after)[label], 0, settings.max_reward))
    gone = 1 - margin(after, label) / max(margin(before, label), 1e-6)
    # Most edits take a few hundredths of the margin, and the rare flip must not drown them out.
    return min(settings.multiplier * math.sqrt(max(gone, 0)), settings.max_reward)


class Reward:
    def __init__(self, settings: TrainSettings, group: ProcessGroup, targets: TargetModels) -> None:
        self.settings, self.group, self.targets = settings, group, targets

    def by_task(
        self, tasks: Sequence[Task], rewrites: Sequence[Sequence[str | None]]
    ) -> list[list[Score]]:
        pairs = [(task, text) for task, own in zip(tasks, rewrites, strict=True) for text in own]
        scores = iter(self._scores([(t, t.rewritten(r) if r else None) for t, r in pairs]))
        return [list(islice(scores, len(own))) for own in rewrites]

    def _scores(self, candidates: Sequence[tuple[Task, Text | None]]) -> list[Score]:
        """The gates up to the meaning gate, then the victim, and the others for what earns much."""
        scores = [Score(refused_by=self._cheap_refusal(*candidate)) for candidate in candidates]
        left = {
            i: (t, new) for i, (t, new) in enumerate(candidates) if new and scores[i] == Score()
        }
        trust = {}

        def gate(check: Callable[[Sequence[tuple[Text, Text]]], list[Verdict]]) -> None:
            verdicts = check([(task.original, text) for task, text in left.values()])
            for index, verdict in zip(list(left), verdicts, strict=True):
                trust[index] = verdict.scores.get("meaning", 1.0)
                if not verdict.passed:
                    scores[index] = Score(refused_by=verdict.failed_gate)
                    del left[index]

        gate(self.group.screen_pairs)
        for index, after in zip(list(left), self.targets(list(left.values())), strict=True):
            task, settings = left[index][0], self.settings
            before, fooled = np.array(self.targets.clean[task.key]), after.argmax() != task.label
            earned = reward_for(before, after, task.label, settings)
            # Paying by trust keeps the policy away from what only just gets past the gate.
            paid = trust[index] * (earned + settings.valid_reward)
            spared = not fooled and earned < _FULLY_GATED * settings.max_reward
            scores[index] = Score(paid, bool(fooled), spared=spared)
            if spared:
                del left[index]
        gate(self.group.check_pairs)
        return scores

    def _cheap_refusal(self, task: Task, text: Text | None) -> str | None:
        if text is None:
            return "new"
        return "guard" if self.settings.guard and guard.objection(task.original, text) else None


def pass_rates(scores: Sequence[Score], gate_names: Sequence[str]) -> dict[str, float | None]:
    """For each check, the share that passed of the samples that reached it."""
    rates: dict[str, float | None] = {}
    reached = len(scores)
    for check in (*_FIRST_CHECKS, *gate_names):
        refused = sum(score.refused_by == check for score in scores)
        rates[check] = 1 - refused / reached if reached else None
        reached -= refused + (check == "meaning") * sum(score.spared for score in scores)
    return rates

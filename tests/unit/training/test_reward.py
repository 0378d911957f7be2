from types import SimpleNamespace

import numpy as np
import pytest

from textattack_ext.training.reward import Reward
from textattack_ext.training.settings import TrainSettings
from textattack_ext.validity import Verdict

# By rewrite: the meaning gate's score, and the odds of the true class, which begin at e⁴.
REWRITES = {
    "refused": (0.2, 0),
    "harmless": (0.9, 5),
    "slight": (0.8, 3.84),
    "strong": (0.5, 3),
    "flip": (0.6, -1),
    "contradicting flip": (0.9, -1),
}


def probabilities(log_odds):
    return np.array([1, np.exp(log_odds)]) / (1 + np.exp(log_odds))


def test_trust_scales_the_reward_and_a_later_gate_takes_it_away():
    asked, fully_gated = [], []

    def screen(pairs):
        scores = [REWRITES[new][0] for _, new in pairs]
        return [Verdict({"meaning": s}, None if s > 0.45 else "meaning") for s in scores]

    def check(pairs):
        fully_gated.extend(new for _, new in pairs)
        return [Verdict({}, "contradiction" if "contra" in new else None) for _, new in pairs]

    def targets(pairs):
        asked.extend(new for _, new in pairs)
        return [probabilities(REWRITES[new][1]) for _, new in pairs]

    targets.clean = {"task": probabilities(4)}
    task = SimpleNamespace(key="task", label=1, original="text", rewritten=str)
    group = SimpleNamespace(screen_pairs=screen, check_pairs=check)
    (scores,) = Reward(TrainSettings(valid_reward=1), group, targets).by_task(
        [task], [[None, *REWRITES]]
    )

    # Trust times (1 + 10 times the root of the share of the margin that is gone).
    assert [s.reward for s in scores] == pytest.approx([0, 0, 0.9, 0.8 * 3, 0.5 * 6, 0.6 * 11, 0])
    assert [s.fooled for s in scores] == [False] * 5 + [True, False]
    assert [s.refused_by for s in scores] == ["new", "meaning", *[None] * 4, "contradiction"]
    assert asked == list(REWRITES)[1:]
    assert fully_gated == ["strong", "flip", "contradicting flip"]

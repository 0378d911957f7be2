"""Scores in bfloat16 first, on a CPU where that is quick, and in float32 where they decide."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch

from textattack_ext.models.runtime.bfloat16 import cpu_has_bfloat16
from textattack_ext.victims.answers import log_odds

Item = TypeVar("Item")
# In log-odds. Rounding moved the default gates' scores by 0.12 at most in a trial.
MARGIN = 0.5
# A second pass would cost fewer items more than the first one saves.
_FEWEST = 3


def screened(
    score: Callable[..., np.ndarray],
    items: Sequence[Item],
    thresholds: np.ndarray | float,
    model: torch.nn.Module,
    *,
    exact_above: bool = False,
) -> np.ndarray:
    """Probabilities, each on the same side of its threshold as in float32.

    `score` takes the keyword `rough`. With `exact_above`, only clear refusals stay rough.
    """
    if len(items) < _FEWEST or not (cpu_has_bfloat16() and _is_float32_on_a_cpu(model)):
        return score(items)
    scores = np.array(score(items, rough=True))
    above = log_odds(scores) - log_odds(np.asarray(thresholds))
    if len(again := np.flatnonzero((above > -MARGIN) & (exact_above | (above < MARGIN)))):
        scores[again] = score([items[at] for at in again.tolist()])
    return scores


def _is_float32_on_a_cpu(model: torch.nn.Module) -> bool:
    return {(w.device.type, w.dtype) for w in model.parameters()} == {("cpu", torch.float32)}

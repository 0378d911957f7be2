"""Whatever scores a victim returns, as probabilities."""

from typing import Any

import numpy as np
import torch
from scipy.special import expit, softmax

from textattack_ext.errors import InputError

# Probabilities rounded to two places can miss a sum of 1 by this much a class.
_ROUNDING = 0.0051


class ScoreReader:
    """Leaves probabilities as they are, and converts logits once."""

    def __init__(self) -> None:
        # A row of logits can look like probabilities by chance, so one that does not settles it.
        self._gives_logits = False

    def __call__(self, outputs: Any, count: int) -> np.ndarray:
        scores = _table(outputs, count)
        if not np.isfinite(scores).all():
            raise InputError("The victim returned NaN or an infinite score.")
        columns = scores.shape[1]
        in_range = ((scores >= 0) & (scores <= 1 + 1e-6)).all()
        sums_to_one = columns == 1 or (abs(scores.sum(axis=1) - 1) <= _ROUNDING * columns).all()
        self._gives_logits |= not (in_range and sums_to_one)
        if columns == 1:
            positive = expit(scores) if self._gives_logits else scores
            return np.hstack([1 - positive, positive])
        return softmax(scores, axis=1) if self._gives_logits else scores


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Confident models differ only in the last digits of a probability; this spreads them out."""
    bounded = np.clip(probabilities, 1e-7, 1 - 1e-7)
    return np.log(bounded / (1 - bounded))


def _table(outputs: Any, count: int) -> np.ndarray:
    if isinstance(outputs, torch.Tensor):
        outputs = outputs.detach().cpu().double()
    try:
        scores = np.asarray(outputs, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The victim must return a row of scores for each text: {error}"
        ) from error
    if scores.ndim == 1:
        scores = scores[None] if count == 1 else scores[:, None]
    if scores.ndim != 2 or len(scores) != count:
        raise InputError(f"The victim returned scores of shape {scores.shape} for {count} texts.")
    return scores

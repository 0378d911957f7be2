"""Whatever a victim returns, as probabilities."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np
import torch
from scipy.special import expit, softmax

from textattack_ext.data.labels import class_index
from textattack_ext.errors import InputError

# Probabilities rounded to two places can miss a sum of 1 by this much a class.
_ROUNDING = 0.0051


class ScoreReader:
    """Leaves probabilities as they are, and converts logits once."""

    def __init__(self, classes: Sequence[str] | None = None) -> None:
        # Needed only to place answers that come by name: bare labels and dicts.
        self.classes = classes
        # A row of logits can look like probabilities by chance, so one that does not settles it.
        self.gives_logits = False
        self.gives_labels = False

    def __call__(self, outputs: Any, count: int) -> np.ndarray:
        named = named_answers(outputs)
        self.gives_labels = are_bare_labels(outputs)
        scores = _table(outputs if named is None else list(map(self._in_order, named)), count)
        if not np.isfinite(scores).all():
            raise InputError("The victim returned NaN or an infinite score.")
        columns = scores.shape[1]
        in_range = ((scores >= 0) & (scores <= 1 + 1e-6)).all()
        sums_to_one = columns == 1 or (abs(scores.sum(axis=1) - 1) <= _ROUNDING * columns).all()
        self.gives_logits |= not (in_range and sums_to_one)
        if columns == 1:
            positive = expit(scores) if self.gives_logits else scores
            return np.hstack([1 - positive, positive])
        return softmax(scores, axis=1) if self.gives_logits else scores

    def _in_order(self, answer: Mapping[Any, float]) -> list[float]:
        if self.classes is None:
            raise InputError(
                "A victim that answers by name needs its classes: Victim(model, classes)."
            )
        scores = {class_index(label, self.classes): float(score) for label, score in answer.items()}
        if None in scores or not scores:
            raise InputError(
                f"The victim answered {', '.join(map(str, answer))}, but the classes are "
                f"{', '.join(self.classes)}. List the victim's classes in order with --classes."
            )
        # Some services give only the likeliest class; the others share what it leaves.
        rest = max(0.0, 1 - sum(scores.values())) / max(1, len(self.classes) - len(scores))
        return [scores.get(index, rest) for index in range(len(self.classes))]


def are_bare_labels(outputs: Any) -> bool:
    """Strings, whole numbers or booleans, one for each text. Floats are scores."""
    if not isinstance(outputs, Sized) or isinstance(outputs, str | Mapping) or not len(outputs):
        return False
    return all(isinstance(label, str | int) for label in _as_list(outputs))


def named_answers(outputs: Any) -> list[Mapping[Any, float]] | None:
    """Bare labels, dicts or a transformers pipeline's answers as dicts; None for plain scores."""
    if are_bare_labels(outputs):
        return [{label: 1.0} for label in _as_list(outputs)]
    if hasattr(outputs, "to_dict") and hasattr(outputs, "columns"):  # a DataFrame
        return outputs.to_dict("records")
    if not isinstance(outputs, list | tuple):
        return None
    answers = []
    for row in outputs:
        entries = [row] if isinstance(row, Mapping) else row
        if not isinstance(entries, list) or not all(isinstance(e, Mapping) for e in entries):
            return None
        is_pipeline = all(set(entry) == {"label", "score"} for entry in entries)
        answers.append({e["label"]: e["score"] for e in entries} if is_pipeline else entries[0])
    return answers


def _as_list(outputs: Any) -> list[Any]:
    return [item.tolist() if hasattr(item, "tolist") else item for item in outputs]


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Confident models differ only in the last digits of a probability; this spreads them out."""
    bounded = np.clip(probabilities, 1e-7, 1 - 1e-7)
    return np.log(bounded / (1 - bounded))


def answer_alike(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two models' probabilities show them to be one model."""
    # Any two models that give bare labels, and are right, answer alike.
    graded = first.max(axis=-1).min() < 1
    return bool(graded and np.allclose(log_odds(first), log_odds(second), rtol=0, atol=1e-3))


def _table(outputs: Any, count: int) -> np.ndarray:
    if isinstance(outputs, torch.Tensor):
        outputs = outputs.detach().cpu().double()
    try:
        scores = np.asarray(outputs, dtype=float).copy()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The victim must return a row of scores for each text: {error}"
        ) from error
    if scores.ndim == 1:
        scores = scores[None] if count == 1 else scores[:, None]
    if scores.ndim != 2 or len(scores) != count:
        raise InputError(f"The victim returned scores of shape {scores.shape} for {count} texts.")
    return scores

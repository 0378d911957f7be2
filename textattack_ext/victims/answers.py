"""Whatever a model returns, as probabilities."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from textattack_ext.data.labels import class_index
from textattack_ext.errors import VictimError
from textattack_ext.results.records import Answers

# For one text: a label's name, scores by class name, or scores in the order of the classes.
Answer = str | dict[str, float] | list[float]

CONTRACT = (
    "A victim takes a list of texts, and returns one answer for each: a row of scores, "
    "a {label: score} dict, or a label."
)
REGRESSION = (
    "A regression model has no label to change. Wrap it in a function that applies your threshold, "
    "such as `lambda texts: ['high' if s > 3 else 'low' for s in model(texts)]`."
)
SIGMOID = "Tags lie between 0 and 1, so apply a sigmoid to a multi-label model's logits."
# Probabilities rounded to two places can miss a sum of 1 by this much a class.
_ROUNDING = 0.0051
_SHORTER_SIDE = 0.1


def parse(outputs: Any, count: int) -> list[Answer]:
    """One answer for each of `count` texts, from lists, arrays, tensors or a DataFrame."""
    rows = outputs.to_dict("records") if hasattr(outputs, "columns") else _plain(outputs)
    if count == 1 and (isinstance(rows, Real) or (_are_numbers(rows) and len(rows) > 1)):
        rows = [rows]  # a squeezed batch
    try:
        if not isinstance(rows, list) or len(rows) != count:
            raise TypeError
        answers = [_answer(_plain(row)) for row in rows]
    except (TypeError, ValueError):
        raise VictimError(
            f"The victim returned {' '.join(repr(outputs).split())[:80]} for a list of {count}. "
            f"{CONTRACT}"
        ) from None
    for answer in answers:
        scores = list(answer.values()) if isinstance(answer, dict) else answer
        if not isinstance(scores, str) and not np.isfinite(scores).all():
            raise VictimError("The victim returned NaN or an infinite score.")
    return answers


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | Iterator):
        return [item.tolist() if hasattr(item, "tolist") else item for item in value]
    return value


def _are_numbers(row: Any) -> bool:
    return isinstance(row, list) and all(isinstance(item, Real) for item in row)


def _answer(row: Any) -> Answer:
    cells = row if isinstance(row, list) else [row]
    if len(cells) == 1 and isinstance(cells[0], str | bool):
        return _name(cells[0])
    if cells and _are_numbers(cells):
        return [float(cell) for cell in cells]
    if cells and all(isinstance(c, Mapping) and set(c) == {"label", "score"} for c in cells):
        return {_name(cell["label"]): float(cell["score"]) for cell in cells}
    if len(cells) == 1 and cells[0] and isinstance(cells[0], Mapping):
        return {_name(label): float(score) for label, score in cells[0].items()}
    raise TypeError


def _name(label: object) -> str:
    return str(label).removeprefix("__label__")  # as fastText writes its classes


def bare_label(answer: Answer) -> str | None:
    """The label, if the answer can be one: a name, or a single whole number."""
    if isinstance(answer, list) and len(answer) == 1 and answer[0].is_integer():
        return str(int(answer[0]))
    return answer if isinstance(answer, str) else None


@dataclass
class AnswerReader:
    """Reads every answer of one model as the same kind, which its first answers settle."""

    # Needed to place the answers that come by name: bare labels and dicts.
    classes: Sequence[str] | None = None
    kind: Answers | None = None
    # The number of classes, which every row of scores must have.
    width: int | None = None

    def __call__(self, answers: Sequence[Answer]) -> np.ndarray:
        self.kind = self.kind or self.infer_kind(answers)
        if self.kind == "labels":
            return np.array([self._one_hot(answer) for answer in answers])
        scores = self._table(answers)
        if self.kind == "logits":
            scores = expit(scores) if scores.shape[1] == 1 else softmax(scores, axis=1)
        elif not _in_range(scores) or (self.kind == "probabilities" and not _sum_to_one(scores)):
            fix = "Say what they are with --answers logits or --answers tags."
            raise VictimError(
                f"The victim's answers are read as {self.kind}, but it gave "
                f"{scores[_oddest_row(scores)].round(3).tolist()}. "
                f"{SIGMOID if self.kind == 'tags' else fix}"
            )
        scores = np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores
        self.width = self.width or scores.shape[1]
        if scores.shape[1] != self.width:
            raise VictimError(f"The victim gave {scores.shape[1]} scores for {self.width} classes.")
        return scores

    def infer_kind(self, answers: Sequence[Answer]) -> Answers:
        """Raises where the answers can be read in two ways."""
        # A stray answer, such as a service's error message, fails alone when it is read.
        ((usual, _),) = Counter(map(_shape, answers)).most_common(1)
        if usual is str:
            return "labels"
        answers = [answer for answer in answers if _shape(answer) == usual]
        labels = [bare_label(answer) for answer in answers]
        if None not in labels:
            unknown = {n for n in labels if class_index(n, self.classes or ()) is None}
            if unknown <= {"-1", "0", "1"}:
                return "labels"
        scores = self._table(answers)
        if _in_range(scores):
            if _sum_to_one(scores):
                return "probabilities"
            raise VictimError(
                f"The victim's scores, such as {scores[_oddest_row(scores)].round(3).tolist()}, "
                "do not add up to 1. Pass --answers tags if each is the probability of an "
                "independent tag (a multi-label model), or --answers logits."
            )
        if scores.shape[1] > 1 or on_both_sides(scores):
            return "logits"
        raise single_number_error(scores.max() if scores.max() > 1 else scores.min())

    def _one_hot(self, answer: Answer) -> list[float]:
        if (label := bare_label(answer)) is not None:
            return self._in_order({label: 1.0})
        if len(scores := self._table([answer])[0]) == 1:
            raise VictimError(
                f"The victim's answers are read as labels, but it gave {scores[0]:g}. "
                "Say what they are with --answers probabilities or --answers logits."
            )
        return np.eye(len(scores))[scores.argmax()].tolist()

    def _table(self, answers: Sequence[Answer]) -> np.ndarray:
        rows = [self._in_order(a) if isinstance(a, dict) else a for a in answers]
        if any(isinstance(row, str) for row in rows):
            raise VictimError("The victim gave a label where it should give scores.")
        if len(widths := set(map(len, rows))) > 1:
            raise VictimError(f"The victim gave rows of {min(widths)} and {max(widths)} scores.")
        return np.array(rows)

    def _in_order(self, answer: Mapping[str, float]) -> list[float]:
        if self.classes is None:
            raise VictimError(
                f"The victim answered {', '.join(answer)}, so it needs its classes: classes=[...]. "
                "If that is a score, pass answers='probabilities' or answers='logits'."
            )
        scores = {class_index(label, self.classes): score for label, score in answer.items()}
        if None in scores:
            raise VictimError(
                f"The victim answered {', '.join(answer)}, but the classes are "
                f"{', '.join(self.classes)}. List the victim's classes in order with --classes, "
                "and match the data's labels to them with --label-map."
            )
        if self.kind == "tags" and len(scores) < len(self.classes) and min(scores.values()) > 0.5:
            raise VictimError(
                f"The victim answered only {', '.join(answer)}, so other tags may be on too. "
                "Return every tag's probability; a transformers pipeline does with top_k=None."
            )
        # Some services give only the likeliest classes; the others share what those leave.
        rest = max(0.0, 1 - sum(scores.values())) / max(1, len(self.classes) - len(scores))
        rest = 0.0 if self.kind == "tags" else rest
        return [scores.get(index, rest) for index in range(len(self.classes))]


def single_number_error(number: float | None) -> VictimError:
    example = "" if number is None else f", such as {number:.3g},"
    return VictimError(
        f"The victim answers with one number{example} that is no probability. "
        f"{REGRESSION} If the number is a logit, pass --answers logits; if it is a label, list "
        "the labels with --classes."
    )


def on_both_sides(numbers: np.ndarray) -> bool:
    """A logit lies well on both sides of 0. A rating only strays a little past its scale."""
    below, above = -numbers.min(), numbers.max()
    return bool(min(below, above) > _SHORTER_SIDE * max(below, above))


def _shape(answer: Answer) -> int | type:
    return len(answer) if isinstance(answer, list) else type(answer)


def _in_range(scores: np.ndarray) -> bool:
    return bool(((scores >= 0) & (scores <= 1 + 1e-6)).all())


def _sum_to_one(scores: np.ndarray) -> bool:
    columns = scores.shape[1]
    return columns == 1 or bool((abs(scores.sum(axis=1) - 1) <= _ROUNDING * columns).all())


def _oddest_row(scores: np.ndarray) -> int:
    return int(abs(abs(scores).sum(axis=1) - (1 if scores.shape[1] > 1 else 0)).argmax())


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Confident models differ only in the last digits of a probability; this spreads them out."""
    bounded = np.clip(probabilities, 1e-7, 1 - 1e-7)
    return np.log(bounded / (1 - bounded))


def answer_alike(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two models' probabilities show them to be one model."""
    # Any two models that give bare labels, and are right, answer alike.
    graded = first.max(axis=-1).min() < 1
    return bool(graded and np.allclose(log_odds(first), log_odds(second), rtol=0, atol=1e-3))

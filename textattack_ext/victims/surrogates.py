"""Stand-ins for the victim, matched to its classes by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textattack_ext.config import CLASS_NAMES, SurrogateSpec
from textattack_ext.data import Text
from textattack_ext.data.labels import are_indices, are_named, checked_classes, class_key
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError, VictimError
from textattack_ext.models.classifier import Predictor
from textattack_ext.victims.answers import answer_alike
from textattack_ext.victims.class_names import ClassNameSimilarity
from textattack_ext.victims.fitted import FittedOnFile
from textattack_ext.victims.loading import load
from textattack_ext.victims.model import LoadedModel

# A hub id or folder, the fields of a `SurrogateSpec`, or a model that is already loaded.
SurrogateSource = str | Mapping[str, Any] | SurrogateSpec | Predictor
_ANSWERS_COMPARED = 5


@dataclass(frozen=True)
class Surrogate:
    name: str
    model: LoadedModel
    # For each of the victim's classes, this model's column.
    columns: list[int]

    @property
    def is_cheap(self) -> bool:
        return isinstance(self.model.source, FittedOnFile)

    def __call__(self, texts: Sequence[Text], *, mixed: bool = False) -> np.ndarray:
        """Probabilities in the victim's class order. `mixed` allows a GPU lower precision."""
        if self.model.chat:  # where it names no class, it favours none
            scores = np.nan_to_num(self.model.where_answered(texts)[:, self.columns]) + 1e-12
            return scores / scores.sum(axis=1, keepdims=True)
        reader = self.model.reader
        try:
            answers = self.model.ask(texts, mixed=mixed)
            # No option says what a surrogate returns, so what is no probability is a logit.
            try:
                kind = reader.kind or reader.infer_kind(answers)
            except VictimError:
                kind = "logits"
            reader.kind = kind if kind == "logits" else reader.kind
            scores = replace(reader, kind=kind)(answers)
        except VictimError as error:
            raise InputError(str(error).replace("The victim", self.name, 1)) from error
        scores = scores[:, self.columns]
        if reader.kind == "tags":
            return scores
        return scores / scores.sum(axis=1, keepdims=True).clip(min=1e-300)

    def is_victim(self, clean: Mapping[Text, Any]) -> bool:
        """Recognise the victim by its answers, whatever name or function it hides behind."""
        texts = list(clean)[:_ANSWERS_COMPARED]
        return bool(texts) and answer_alike(self(texts), np.array([clean[t] for t in texts]))


def checked_source(source: SurrogateSource) -> SurrogateSpec | Predictor:
    if isinstance(source, str):
        return SurrogateSpec(source)
    if isinstance(source, Mapping):
        if "model" not in source or set(source) - {"model", "prompt", "classes"}:
            raise InputError(
                f"A surrogate takes model, and optionally prompt and classes: {source}"
            )
        classes = checked_classes(source["classes"]) if source.get("classes") else None
        return SurrogateSpec(source["model"], source.get("prompt"), classes)
    if not isinstance(source, SurrogateSpec) and not (
        callable(source) and hasattr(source, "classes")
    ):
        raise InputError(
            f"A surrogate is a model's name or a callable with classes, not {source!r}."
        )
    return source


def name_of(source: SurrogateSpec | Predictor) -> str:
    if isinstance(source, SurrogateSpec):
        return source.model
    return getattr(source, "name", type(source).__name__)


def load_surrogate(
    source: SurrogateSpec | Predictor,
    classes: Sequence[str],
    option: str = "surrogates",
    reading: ReadOptions | None = None,
) -> Surrogate | None:
    """The surrogate, or None if it lacks one of the victim's classes.

    A model whose classes have no names is taken to share the victim's order.
    """
    given = source.classes
    if given and _columns(given, classes) is None:
        return None  # known without downloading it
    if isinstance(source, SurrogateSpec) and source.model == CLASS_NAMES:
        if not are_named(classes):
            raise InputError(f"The surrogate {CLASS_NAMES} needs named classes. Pass --classes.")
        model = load(ClassNameSimilarity(classes), option)
    elif isinstance(source, SurrogateSpec):
        model = load(source.model, option, given or classes, reading, source.prompt)
    else:
        model = load(source, option)
    own = model.reader.classes = given or model.own_classes or classes
    model.reader.width = len(own)
    if len(own) != len(model.own_classes or own):
        raise InputError(
            f"{name_of(source)} has {len(model.own_classes or ())} classes, not {own}."
        )
    columns = _columns(own, classes)
    return None if columns is None else Surrogate(name_of(source), model, columns)


def _columns(own: Sequence[str], classes: Sequence[str]) -> list[int] | None:
    keys, wanted = [class_key(name) for name in own], [class_key(name) for name in classes]
    if set(wanted) <= set(keys):
        return [keys.index(key) for key in wanted]
    return list(range(len(own))) if are_indices(own) and len(own) == len(classes) else None

"""Stand-ins for the victim, matched to its classes by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textattack_ext.config import SurrogateSpec
from textattack_ext.data import Text
from textattack_ext.data.labels import are_indices, are_named, checked_classes, class_key
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier, Predictor
from textattack_ext.models.prompted import PromptedClassifier
from textattack_ext.models.runtime.loading import load_config
from textattack_ext.models.runtime.scheduler import run_on_main_thread
from textattack_ext.victims.answers import ScoreReader
from textattack_ext.victims.fitted import FittedOnFile, names_data_file
from textattack_ext.victims.loading import is_code_or_pickle, load_callable

# A hub id or folder, the fields of a `SurrogateSpec`, or a model that is already loaded.
SurrogateSource = str | Mapping[str, Any] | SurrogateSpec | Predictor


@dataclass(frozen=True)
class Surrogate:
    name: str
    predictor: Predictor
    # For each of the victim's classes, this model's column.
    columns: list[int]

    @property
    def is_cheap(self) -> bool:
        return isinstance(self.predictor, FittedOnFile)

    def __call__(self, texts: Sequence[Text], *, mixed: bool = False) -> np.ndarray:
        """Probabilities in the victim's class order. `mixed` allows a GPU lower precision."""
        predictor: Any = self.predictor
        if type(predictor) in (Classifier, PromptedClassifier):
            answers = predictor(texts, mixed=mixed)
        else:
            answers = run_on_main_thread(lambda: predictor(texts))
        scores = np.asarray(answers, dtype=float)[:, self.columns]
        return scores / scores.sum(axis=1, keepdims=True).clip(min=1e-300)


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
    source: SurrogateSpec | Predictor, classes: Sequence[str], option: str = "surrogates"
) -> Surrogate | None:
    """The surrogate, or None if it lacks one of the victim's classes.

    A model whose classes have no names is taken to share the victim's order.
    """
    if not isinstance(source, SurrogateSpec):
        predictor, own = source, source.classes
    elif source.classes and _columns(source.classes, classes) is None:
        return None  # known without downloading it
    else:
        predictor = _load_predictor(source, classes, option)
        own = source.classes or predictor.classes
        if len(own) != len(predictor.classes):
            raise InputError(f"{source.model} has {len(predictor.classes)} classes, not {own}.")
    columns = _columns(own, classes)
    return None if columns is None else Surrogate(name_of(source), predictor, columns)


def answers_in_words(model: str, option: str) -> bool:
    """True for a text-to-text model, which needs a prompt to classify."""
    if names_data_file(model) or is_code_or_pickle(model):
        return False
    config = load_config(model, option)
    return config.is_encoder_decoder and "Classif" not in str(config.architectures)


def _columns(own: Sequence[str], classes: Sequence[str]) -> list[int] | None:
    keys, wanted = [class_key(name) for name in own], [class_key(name) for name in classes]
    if set(wanted) <= set(keys):
        return [keys.index(key) for key in wanted]
    return list(range(len(own))) if are_indices(own) and len(own) == len(classes) else None


def _load_predictor(spec: SurrogateSpec, classes: Sequence[str], option: str) -> Predictor:
    names = spec.classes or tuple(classes)
    if names_data_file(spec.model):
        return FittedOnFile(spec, names)
    if is_code_or_pickle(spec.model):
        return _Function(spec.model, load_callable(spec.model, option), names)
    prompt, answers = spec.prompt, [class_key(name) for name in names]
    if not prompt and answers_in_words(spec.model, option):
        if not are_named(names):
            raise InputError(f"{spec.model} answers by class name, so name the victim's classes.")
        prompt = f"{{text}}\nIs this text {' or '.join(answers)}?"
    if prompt:
        return PromptedClassifier.load(spec.model, prompt, answers, option)
    return Classifier.load(spec.model, option)


class _Function:
    """A scikit-learn pipeline or a user's function, read as the victim's answers are."""

    def __init__(self, name: str, function: Callable[..., Any], classes: tuple[str, ...]) -> None:
        own = getattr(getattr(function, "model", None), "classes_", classes)
        self.name, self.classes, self._function = name, tuple(map(str, own)), function
        self._read = ScoreReader(self.classes)

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        scores = self._read(self._function(list(texts)), len(texts))
        if scores.shape[1] != len(self.classes):
            raise InputError(f"{self.name} gave {scores.shape[1]} scores for {self.classes}.")
        return scores

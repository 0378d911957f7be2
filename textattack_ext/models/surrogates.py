"""Stand-ins for the victim, matched to its classes by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textattack_ext.config import SurrogateSpec
from textattack_ext.data import Text
from textattack_ext.data.labels import checked_classes, class_key
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier, Predictor
from textattack_ext.models.loading import load_config, read_manifest
from textattack_ext.models.prompted import PromptedClassifier

# A hub id or folder, the fields of a `SurrogateSpec`, or a model that is already loaded.
SurrogateSource = str | Mapping[str, Any] | SurrogateSpec | Predictor


@dataclass(frozen=True)
class Surrogate:
    name: str
    predictor: Predictor
    # For each of the victim's classes, this model's column.
    columns: list[int]

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        """Probabilities in the victim's class order."""
        scores = np.asarray(self.predictor(texts), dtype=float)[:, self.columns]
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


def load_surrogate(source: SurrogateSpec | Predictor, classes: Sequence[str]) -> Surrogate | None:
    """The surrogate, or None, with nothing downloaded, if it lacks one of the victim's classes."""
    own = source.classes
    prompt = None
    if isinstance(source, SurrogateSpec):
        prompt = source.prompt
        if own is None and prompt is None:
            own, prompt = _own_classes_or_prompt(source.model, classes)
    own = own or tuple(classes)
    keys = [class_key(name) for name in own]
    if not {class_key(name) for name in classes} <= set(keys):
        return None
    predictor: Predictor
    if not isinstance(source, SurrogateSpec):
        predictor = source
    elif prompt:
        predictor = PromptedClassifier.load(source.model, prompt, keys, "surrogates")
    else:
        predictor = Classifier.load(source.model, "surrogates")
        if len(predictor.classes) != len(own):
            raise InputError(f"{source.model} has {len(predictor.classes)} classes, not {own}.")
    return Surrogate(name_of(source), predictor, [keys.index(class_key(name)) for name in classes])


def _own_classes_or_prompt(
    model: str, classes: Sequence[str]
) -> tuple[tuple[str, ...] | None, str | None]:
    config = load_config(model, "surrogates")
    if config.is_encoder_decoder and "Classification" not in "".join(config.architectures or ()):
        return None, f"{{text}}\nIs this text {' or '.join(map(class_key, classes))}?"
    manifest = read_manifest(model)
    return tuple(
        manifest.get("classes") or (config.id2label[i] for i in sorted(config.id2label))
    ), None

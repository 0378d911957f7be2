"""The victim as TextAttack sees it: probabilities, normalised exactly once, and counted."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from textattack_ext.data import Text
from textattack_ext.errors import InputError
from textattack_ext.victims.counter import QueryCounter
from textattack_ext.victims.loading import load
from textattack_ext.victims.model import LoadedModel


class Victim(ModelWrapper):
    """Wraps a `ModelWrapper`, a pipeline, or a function from texts to scores, dicts or labels.

    It also takes any name that `--victim` takes, such as "chat.toml".
    """

    def __init__(
        self,
        wrapper: Callable[..., Any] | str | Path,
        classes: Sequence[str] | None = None,
        *,
        answers: str | None = None,
        timeout: float | None = None,
    ) -> None:
        if isinstance(wrapper, str | Path):
            wrapper = load(wrapper, "--victim", classes or ())
        self.loaded = wrapper if isinstance(wrapper, LoadedModel) else LoadedModel(wrapper)
        self.loaded.configure(answers=answers, timeout=timeout)
        # The class names that were given, or else the model's own, if it has any.
        self.classes = tuple(classes) if classes else self.loaded.own_classes
        self.loaded.reader.classes = self.classes
        self.model = self.loaded.network
        self.tokenizer = getattr(self.loaded.source, "tokenizer", None)
        # Set by the goal while an example is under attack, so that no call gets past it.
        self.counter: QueryCounter | None = None
        # A benchmark's prediction for the next original, which is not asked for again.
        self.known: dict[Text, np.ndarray] = {}

    @staticmethod
    def of(wrapper: Callable[..., Any]) -> "Victim":
        return wrapper if isinstance(wrapper, Victim) else Victim(wrapper)

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> np.ndarray:
        return (self.counter or self.loaded)(text_input_list)

    def characters_read(self, fields: Sequence[str]) -> list[int]:
        if self.loaded.classifier is None:
            return [len(field) for field in fields]
        return self.loaded.classifier.characters_read(fields)

    def get_grad(self, text_input: Text) -> Any:
        if self.counter:
            self.counter.spend(1)
        return self._white_box().get_grad(text_input)

    def _tokenize(self, inputs: Sequence[Text]) -> Any:
        return self._white_box()._tokenize(inputs)

    def _white_box(self) -> ModelWrapper:
        if isinstance(self.loaded.source, ModelWrapper):
            return self.loaded.source
        if self.loaded.classifier is None:
            raise InputError("This attack needs gradients, which this victim cannot give.")
        return HuggingFaceModelWrapper(self.model, self.tokenizer)

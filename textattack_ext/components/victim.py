"""The victim as every recipe sees it: probabilities, normalised exactly once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from textattack_ext.data import Text
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.loading import best_device
from textattack_ext.models.outputs import ScoreReader


class Victim(ModelWrapper):
    """Wraps a `ModelWrapper`, or a function from texts to scores, dicts or bare labels.

    The stock Hugging Face wrapper pads every text to 512 tokens, so exactly that class is
    replaced. Any other, a subclass included, is called as it is.
    """

    def __init__(self, wrapper: Callable[..., Any], classes: Sequence[str] | None = None) -> None:
        self.wrapper = wrapper
        self.model: Any = getattr(wrapper, "model", None)
        self.tokenizer = getattr(wrapper, "tokenizer", None)
        self._reader = ScoreReader(classes)
        self._classifier: Classifier | None = None
        self._replaces_wrapper = type(wrapper) is HuggingFaceModelWrapper
        is_transformer = isinstance(self.model, transformers.PreTrainedModel)
        if self._replaces_wrapper:
            if not is_transformer or self.model.can_generate():
                raise InputError("The victim must be a sequence classifier, not a text generator.")
            self.model.to(best_device()).eval()
        if is_transformer and isinstance(self.tokenizer, transformers.PreTrainedTokenizerBase):
            self._classifier = Classifier(self.model, self.tokenizer)

    @staticmethod
    def of(wrapper: Callable[..., Any]) -> "Victim":
        return wrapper if isinstance(wrapper, Victim) else Victim(wrapper)

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> np.ndarray:
        return self.read(self.raw_answers(text_input_list), len(text_input_list))

    def raw_answers(self, texts: Sequence[Text]) -> Any:
        if self._classifier is not None and self._replaces_wrapper:
            return self._classifier(texts)
        return self.wrapper(list(texts))

    def read(self, raw_answers: Any, count: int) -> np.ndarray:
        return self._reader(raw_answers, count)

    @property
    def name(self) -> str | None:
        return getattr(self.model, "name_or_path", None)

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The class names that were given, or else the model's own, if it has any."""
        if self._reader.classes:
            return tuple(self._reader.classes)
        if len(labels := getattr(getattr(self.model, "config", None), "id2label", None) or ()) > 1:
            return tuple(str(labels[index]) for index in range(len(labels)))
        names = getattr(self.model, "classes_", None)  # scikit-learn
        return None if names is None else tuple(map(str, names))

    @classes.setter
    def classes(self, names: Sequence[str]) -> None:
        self._reader.classes = names

    def characters_read(self, fields: Sequence[str]) -> list[int]:
        if self._classifier is None:
            return [len(field) for field in fields]
        return self._classifier.characters_read(fields)

    def get_grad(self, text_input: Text) -> Any:
        if not isinstance(self.wrapper, ModelWrapper):
            raise InputError("This attack needs gradients, which only a ModelWrapper can give.")
        return self.wrapper.get_grad(text_input)

    def _tokenize(self, inputs: Sequence[Text]) -> Any:
        return self.wrapper._tokenize(inputs)  # type: ignore[attr-defined]

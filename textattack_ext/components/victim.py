"""The victim as every recipe sees it: probabilities, normalised exactly once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from textattack_ext.data import Text
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.models.runtime.scheduler import run_on_main_thread
from textattack_ext.victims.answers import ScoreReader
from textattack_ext.victims.classes import own_classes


class Victim(ModelWrapper):
    """Wraps a `ModelWrapper`, or a function from texts to scores, dicts or bare labels.

    The stock Hugging Face wrapper pads every text to 512 tokens, so exactly that class is
    replaced. Any other, a subclass included, is called as it is.
    """

    def __init__(self, wrapper: Callable[..., Any], classes: Sequence[str] | None = None) -> None:
        self.wrapper = wrapper
        model: Any = getattr(wrapper, "model", None)
        self.model = model
        self.name: str | None = getattr(model, "name_or_path", None)
        self.tokenizer = getattr(wrapper, "tokenizer", None)
        self.reader = ScoreReader(classes)
        self._classifier: Classifier | None = None
        self._replaces_wrapper = type(wrapper) is HuggingFaceModelWrapper
        is_transformer = isinstance(self.model, transformers.PreTrainedModel)
        if self._replaces_wrapper:
            if not is_transformer or model.can_generate():
                raise InputError("The victim must be a sequence classifier, not a text generator.")
            model.to(best_device()).eval()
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
        if type(self.wrapper) is Classifier:
            return self.wrapper(texts)
        return run_on_main_thread(lambda: self.wrapper(list(texts)))

    def read(self, raw_answers: Any, count: int) -> np.ndarray:
        return self.reader(raw_answers, count)

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The class names that were given, or else the model's own, if it has any."""
        return tuple(self.reader.classes) if self.reader.classes else own_classes(self.model)

    @classes.setter
    def classes(self, names: Sequence[str]) -> None:
        self.reader.classes = names

    def characters_read(self, fields: Sequence[str]) -> list[int]:
        if self._classifier is None:
            return [len(field) for field in fields]
        return self._classifier.characters_read(fields)

    def get_grad(self, text_input: Text) -> Any:
        return self._white_box().get_grad(text_input)

    def _tokenize(self, inputs: Sequence[Text]) -> Any:
        return self._white_box()._tokenize(inputs)

    def _white_box(self) -> ModelWrapper:
        if isinstance(self.wrapper, ModelWrapper):
            return self.wrapper
        if self._classifier is None:
            raise InputError("This attack needs gradients, which this victim cannot give.")
        return HuggingFaceModelWrapper(self._classifier.model, self.tokenizer)

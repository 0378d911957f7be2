"""The victim as every recipe sees it: probabilities, normalised exactly once."""

from collections.abc import Sequence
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
    """Wraps another `ModelWrapper`.

    The stock Hugging Face wrapper pads every text to 512 tokens, so exactly that class is
    replaced. Any other, a subclass included, is called as it is.
    """

    def __init__(self, wrapper: ModelWrapper) -> None:
        self.wrapper = wrapper
        self.model = getattr(wrapper, "model", None)
        self._read_scores = ScoreReader()
        self._classifier: Classifier | None = None
        self._replaces_wrapper = type(wrapper) is HuggingFaceModelWrapper
        tokenizer = getattr(wrapper, "tokenizer", None)
        is_transformer = isinstance(self.model, transformers.PreTrainedModel)
        if self._replaces_wrapper:
            if not is_transformer or wrapper.model.can_generate():
                raise InputError("The victim must be a sequence classifier, not a text generator.")
            wrapper.model.to(best_device()).eval()
        if is_transformer and isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
            self._classifier = Classifier(self.model, tokenizer)

    @classmethod
    def of(cls, wrapper: ModelWrapper) -> "Victim":
        return wrapper if isinstance(wrapper, cls) else cls(wrapper)

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> np.ndarray:
        if self._classifier is not None and self._replaces_wrapper:
            outputs = self._classifier(text_input_list)
        else:
            outputs = self.wrapper(list(text_input_list))
        return self._read_scores(outputs, len(text_input_list))

    @property
    def name(self) -> str | None:
        return getattr(self.model, "name_or_path", None)

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The model's own class names, if it has any."""
        if labels := getattr(getattr(self.model, "config", None), "id2label", None):
            return tuple(str(labels[index]) for index in sorted(labels))
        names = getattr(self.model, "classes_", None)  # scikit-learn
        return None if names is None else tuple(map(str, names))

    def characters_read(self, fields: Sequence[str]) -> list[int]:
        if self._classifier is None:
            return [len(field) for field in fields]
        return self._classifier.characters_read(fields)

    def get_grad(self, text_input: Text) -> Any:
        return self.wrapper.get_grad(text_input)

    def _tokenize(self, inputs: Sequence[Text]) -> Any:
        return self.wrapper._tokenize(inputs)

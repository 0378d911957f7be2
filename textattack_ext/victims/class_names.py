"""A surrogate for any task, from nothing but the names of its classes."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from textattack_ext.config import CLASS_NAME_ENCODER, CLASS_NAMES
from textattack_ext.data import Text, text_fields
from textattack_ext.data.labels import class_key
from textattack_ext.models.encoder import load_encoder

# The usual scale between sentence encoders' cosines and logits.
_SCALE = 20


class ClassNameSimilarity:
    """A text belongs to the class whose name lies nearest. The cost is the same for any number."""

    name = CLASS_NAMES

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = tuple(classes)
        self._encoder = load_encoder(CLASS_NAME_ENCODER, "surrogates")
        self._names = self._encoder([_as_words(name) for name in classes])

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        vectors = self._encoder(["\n".join(text_fields(text)) for text in texts])
        return softmax(_SCALE * (vectors @ self._names.T).astype(float), axis=1)


def _as_words(name: str) -> str:
    """`lost_card`, `LostCard` and `lost-card` are all `lost card`."""
    spaced = class_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return re.sub(r"[\W_]+", " ", spaced).strip()

"""Sentence embeddings."""

import contextlib
import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from textattack_ext.errors import InputError
from textattack_ext.models.runtime.batching import ignores_padding, tokenize
from textattack_ext.models.runtime.devices import best_device, halving, place
from textattack_ext.models.runtime.hub import local_files_suffice
from textattack_ext.models.runtime.loading import loading
from textattack_ext.models.runtime.scheduler import shares_batches

# Its transformer variant reads no further.
_UNIVERSAL_WORD_LIMIT = 128
# On a CPU, a larger batch loses more to padding than it saves.
_CPU_BATCH, _GPU_BATCH = 8, 512


class Encoder(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @shares_batches
    def forward(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, so that a dot product is the cosine."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        return np.concatenate(halving(self._encode, list(rows)))[[rows[text] for text in texts]]

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        size = _CPU_BATCH if self.model.device.type == "cpu" else min(len(texts) or 1, _GPU_BATCH)
        network = self.model.transformers_model
        if network is not None and not ignores_padding(network):
            size = 1
        return self.model.encode(
            list(texts), batch_size=size, normalize_embeddings=True, show_progress_bar=False
        )

    def reads_whole(self, texts: Sequence[str]) -> list[bool]:
        rows = tokenize(self.model.tokenizer, texts, None)
        return [len(row["input_ids"]) <= self.model.max_seq_length for row in rows]


class UniversalEncoder:
    """The Universal Sentence Encoder, with which TextFooler and BAE were published."""

    def __init__(self, handle: str) -> None:
        self.handle = handle
        try:
            import tensorflow as tf
            import tensorflow_hub
        except ImportError as error:
            raise InputError(
                f"{handle} needs TensorFlow: install the [use] extra. ({error})"
            ) from error
        # Left to itself, TensorFlow takes all the GPU memory that the other models need.
        with contextlib.suppress(RuntimeError):
            for gpu in tf.config.list_physical_devices("GPU"):
                tf.config.experimental.set_memory_growth(gpu, True)
        self._model = tensorflow_hub.load(handle)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        answer = self._model(list(texts))
        # Version 3 names its output.
        vectors = np.asarray(answer["outputs"] if isinstance(answer, Mapping) else answer)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    def reads_whole(self, texts: Sequence[str]) -> list[bool]:
        return [len(re.findall(r"\w+", text)) <= _UNIVERSAL_WORD_LIMIT for text in texts]

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.handle,)


def load_encoder(name: str, option: str = "similarity_model") -> Encoder | UniversalEncoder:
    """A TensorFlow Hub address or SavedModel folder; otherwise a sentence-transformers model."""
    with loading(name, option):
        if name.startswith(("https://", "http://")) or (Path(name) / "saved_model.pb").is_file():
            return UniversalEncoder(name)
        from sentence_transformers import SentenceTransformer

        with local_files_suffice(name, "encoder") as is_here:
            return Encoder(place(SentenceTransformer(name, device="cpu", local_files_only=is_here)))


def shared_encoder(name: str) -> Encoder | UniversalEncoder:
    """One copy for the similarity gate and the meaning gate."""
    return _shared_encoder(name, best_device())


def forget_shared_encoders() -> None:
    _shared_encoder.cache_clear()


@functools.lru_cache(maxsize=2)
def _shared_encoder(name: str, _: torch.device) -> Encoder | UniversalEncoder:
    return load_encoder(name)

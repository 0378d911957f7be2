"""Digests of models, by which a resumed run notices that one has changed."""

import hashlib
from pathlib import Path
from typing import Any

import torch

from textattack_ext.models.victims import local_path

_MODEL_FILES = (".safetensors", ".bin", ".json", ".txt", ".model", ".pb")


def fingerprint(model: Any) -> str | None:
    """For a model given by name, path or object."""
    if path := local_path(model):
        return digest(path)
    return str(model) if isinstance(model, str | Path) else weights_digest(model)


def digest(path: Path) -> str:
    files = (
        [path] if path.is_file() else sorted(f for f in path.iterdir() if f.suffix in _MODEL_FILES)
    )
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            total.update(hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest()


def weights_digest(victim: Any) -> str | None:
    """For a victim passed as an object. What a bare function calls cannot be seen."""
    import cloudpickle
    import joblib

    model = getattr(victim, "model", victim)
    if isinstance(model, torch.nn.Module):
        return joblib.hash([tensor.float().cpu().numpy() for tensor in model.state_dict().values()])
    if not hasattr(model, "classes_"):
        return None
    # Only the arrays: the rest of a vectoriser's state holds a memory address.
    arrays: list[Any] = []
    cloudpickle.dumps(model, protocol=5, buffer_callback=arrays.append)
    return joblib.hash([bytes(array.raw()) for array in arrays])

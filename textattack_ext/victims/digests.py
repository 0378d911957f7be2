"""Digests of models, by which a resumed run notices that one has changed."""

import hashlib
from pathlib import Path
from typing import Any

from textattack_ext.models.chat.settings import ChatSettings, names_chat_file
from textattack_ext.models.runtime.digests import weights_digest
from textattack_ext.victims.loading import local_path

_MODEL_FILES = (".safetensors", ".bin", ".json", ".txt", ".model", ".pb")


def fingerprint(model: Any) -> str | None:
    """For a model given by name, path or object."""
    if path := local_path(model):
        return digest(path)
    return str(model) if isinstance(model, str | Path) else weights_digest(model)


def digest(path: Path) -> str:
    if names_chat_file(path):
        return ChatSettings.read(path).digest()
    files = (
        [path] if path.is_file() else sorted(f for f in path.iterdir() if f.suffix in _MODEL_FILES)
    )
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            total.update(hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest()

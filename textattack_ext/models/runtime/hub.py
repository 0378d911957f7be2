"""One request to the hub for a model that is already here, where transformers makes a dozen."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import hf_hub_download

from textattack_ext.config import cache_folder


@contextmanager
def local_files_suffice(name: str, use: str) -> Iterator[bool]:
    """True if the hub's latest commit has been loaded for this `use`, from the very same files."""
    snapshot = None
    if not Path(name).exists():
        with suppress(Exception):  # the loader that follows says what is wrong
            snapshot = Path(hf_hub_download(name, "config.json")).parent
    yield snapshot is not None and _mark(snapshot, use).exists()
    if snapshot is not None:
        with suppress(OSError):  # a container's cache is often read-only
            (mark := _mark(snapshot, use)).parent.mkdir(parents=True, exist_ok=True)
            mark.touch()


def _mark(snapshot: Path, use: str) -> Path:
    files = sorted(str(path) for path in snapshot.rglob("*") if path.is_file())
    return cache_folder() / "loaded" / hashlib.sha256(ascii((use, files)).encode()).hexdigest()

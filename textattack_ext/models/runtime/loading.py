"""Loading a hub id, a model folder or an adapter onto the best device."""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import transformers

from textattack_ext.errors import InputError, first_line
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.models.runtime.packed_linear import pack_linear_layers

MANIFEST = "textattack_ext.json"
MANIFEST_VERSION = 1
_FALLBACK_TOKEN_LIMIT = 512
_shared: ContextVar[dict[tuple[Any, str], tuple[Any, Any]]] = ContextVar("shared_models")


@contextmanager
def loading(name: str, option: str) -> Iterator[None]:
    """Turn a failed load into one line that names the model and the option that replaces it."""
    verbosity = transformers.logging.get_verbosity()
    # Its notices about unused and new weights are checked by `load_model` instead.
    transformers.logging.set_verbosity_error()
    try:
        with warnings.catch_warnings():
            # PEFT asks for a transformers version that TextAttack cannot run on.
            warnings.filterwarnings("ignore", "Support for Transformers", FutureWarning)
            yield
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = first_line(error)
        raise InputError(f"Cannot load {name!r}; name another with {option}. ({cause})") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def read_manifest(name: str) -> dict[str, Any]:
    """What `fit` or `train` recorded in a model folder; empty for any other model."""
    path = Path(name).expanduser() / MANIFEST
    if not path.is_file():
        return {}
    manifest = json.loads(path.read_text(encoding="utf-8"))
    if manifest["format_version"] > MANIFEST_VERSION:
        raise InputError(f"{name} was saved by a newer textattack-ext. Upgrade to open it.")
    return manifest


def adapter_base(name: str) -> str | None:
    """The model that an adapter sits on, or None for a whole model."""
    path = transformers.utils.find_adapter_config_file(name)
    if path is None:
        return None
    return json.loads(Path(path).read_text(encoding="utf-8"))["base_model_name_or_path"]


def load_config(name: str, option: str) -> Any:
    name = os.path.expanduser(name)
    with loading(name, option):
        return transformers.AutoConfig.from_pretrained(
            adapter_base(name) or name, trust_remote_code=False
        )


@contextmanager
def sharing_models() -> Iterator[dict[tuple[Any, str], tuple[Any, Any]]]:
    """Within this block each model loads once. Outside it a folder may change, so none is kept."""
    loaded: dict[tuple[Any, str], tuple[Any, Any]] = {}
    token = _shared.set(loaded)
    try:
        yield loaded
    finally:
        _shared.reset(token)


def load_model(auto_class: Any, name: str, option: str) -> tuple[Any, Any]:
    """A trained model, ready for inference, and its tokenizer."""
    loaded = _shared.get({})
    if (auto_class, name) not in loaded:
        loaded[auto_class, name] = _load_model(auto_class, os.path.expanduser(name), option)
    return loaded[auto_class, name]


def _load_model(auto_class: Any, name: str, option: str) -> tuple[Any, Any]:
    with loading(name, option):
        base = adapter_base(name)
        classes = read_manifest(name).get("classes")
        model, report = auto_class.from_pretrained(
            base or name,
            trust_remote_code=False,
            output_loading_info=True,
            **(label_config(classes) if base and classes else {}),
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            base or name, trust_remote_code=False
        )
        if base:
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, name).merge_and_unload()
        elif report["missing_keys"]:
            raise ValueError(
                f"It is not trained for this task: {min(report['missing_keys'])} is missing."
            )
    return pack_linear_layers(model).to(best_device()).eval(), tokenizer


def label_config(classes: list[str]) -> dict[str, Any]:
    return {
        "id2label": dict(enumerate(classes)),
        "label2id": {name: index for index, name in enumerate(classes)},
    }


def token_limit(model: Any, tokenizer: Any) -> int:
    """How many tokens the model reads. Tokenizers that do not know report a huge number."""
    stated = tokenizer.model_max_length
    limit = stated if stated < 1_000_000 else _FALLBACK_TOKEN_LIMIT
    return min(limit, getattr(model.config, "max_position_embeddings", limit))

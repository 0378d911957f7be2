"""Loading a hub id, a model folder or an adapter onto the best device."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import transformers

from textattack_ext.errors import InputError, first_line
from textattack_ext.models.runtime.devices import place
from textattack_ext.models.runtime.hub import local_files_suffice

MANIFEST = "textattack_ext.json"
MANIFEST_VERSION = 1
_FALLBACK_TOKEN_LIMIT = 512
_TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model", "*.spm", "tokenizer_config.json")
# The last layer of a classification head, as the architectures name it.
_LAST_LAYER = re.compile(r"(^|\.)(classifier(\.\d+)?|score|out_proj|logits_proj)\.weight$")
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
    except Exception as error:  # a damaged or unsuitable checkpoint can raise anything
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


def as_base(name: str) -> str:
    """An adapter records its base, and must find a local one from any working folder."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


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
        adapter = _adapter_shapes(name) if base else {}
        is_classifier = auto_class is transformers.AutoModelForSequenceClassification
        words = name if not base or _holds_tokenizer(name) else base
        with local_files_suffice(base or name, f"{auto_class.__name__} {words}") as is_here:
            model, report = auto_class.from_pretrained(
                base or name,
                trust_remote_code=False,
                local_files_only=is_here,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
                **(_head_config(name, adapter) if is_classifier else {}),
            )
            tokenizer = load_tokenizer(words, local_files_only=is_here)
        # transformers 5 lists each mismatched name with its shapes.
        mismatched = {key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]}
        # Pegasus computes its position table, which its checkpoints leave out.
        computed = {
            f"{n}.weight" for n, m in model.named_modules() if "Sinusoid" in type(m).__name__
        }
        if untrained := {*report["missing_keys"], *mismatched} - {*adapter, *computed}:
            fix = " Save the adapter with that layer in `modules_to_save`." if base else ""
            raise InputError(
                f"Cannot load {name!r}; name another with {option}. "
                f"It is not trained for this task: {min(untrained)} is missing.{fix}"
            )
        if base:
            model = load_adapter(model, name).merge_and_unload()
    return place(model), tokenizer


def load_tokenizer(name: str, **options: Any) -> Any:
    if Path(name).is_dir() and not _holds_tokenizer(name):
        raise InputError(
            f"{name} holds no tokenizer files, such as tokenizer.json. Save the model's tokenizer "
            "there with `tokenizer.save_pretrained`."
        )
    return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)


def load_adapter(model: Any, name: str, *, trainable: bool = False) -> Any:
    from peft import PeftModel

    # Left to itself, PEFT reads the weights onto the first GPU, whichever device was chosen.
    return PeftModel.from_pretrained(model, name, is_trainable=trainable, torch_device="cpu")


def _holds_tokenizer(name: str) -> bool:
    return any(any(Path(name).glob(pattern)) for pattern in _TOKENIZER_FILES)


def _adapter_shapes(name: str) -> dict[str, tuple[int, ...]]:
    """The weights that an adapter holds, by their names in the base model."""
    from peft.utils import load_peft_weights

    return {
        key.removeprefix("base_model.model.").replace(".base_layer", ""): tuple(weight.shape)
        for key, weight in load_peft_weights(name, device="cpu").items()
    }


def _head_config(name: str, adapter: dict[str, tuple[int, ...]]) -> dict[str, Any]:
    """What the base model's config does not say about the head that was trained on it."""
    manifest = read_manifest(name)
    if "classes" in manifest:
        padding = {"pad_token_id": manifest["pad_token_id"]} if "pad_token_id" in manifest else {}
        return label_config(manifest["classes"]) | padding
    sizes = [shape[0] for key, shape in adapter.items() if _LAST_LAYER.search(key)]
    if sizes and (Path(name) / "config.json").is_file():
        saved = transformers.AutoConfig.from_pretrained(
            Path(name) / "config.json", trust_remote_code=False
        )
        keys = ("id2label", "label2id", "problem_type", "pad_token_id")
        return {key: getattr(saved, key) for key in keys}
    return {"num_labels": sizes[-1]} if sizes else {}


def label_config(classes: list[str]) -> dict[str, Any]:
    """For a head that `fit` trains, whatever the base model's own head was for."""
    return {
        "id2label": dict(enumerate(classes)),
        "label2id": {name: index for index, name in enumerate(classes)},
        "problem_type": "single_label_classification",
    }


def token_limit(model: Any, tokenizer: Any) -> int:
    """How many tokens the model reads."""
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    # RoBERTa and its kin number their positions from after the padding index.
    tables = (part for name, part in model.named_modules() if name.endswith("position_embeddings"))
    if (reserved := getattr(next(tables, None), "padding_idx", None)) is not None:
        positions -= reserved + 1
    # For "no limit", a tokenizer says a huge number and XLNet's config says -1.
    known = [limit for limit in (tokenizer.model_max_length, positions) if 0 < limit < 1_000_000]
    return min(known, default=_FALLBACK_TOKEN_LIMIT)

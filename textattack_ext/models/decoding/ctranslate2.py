"""Plain beam search by CTranslate2, which on a CPU beats `decoders` in float32."""

import importlib.util
import shutil
import tempfile
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import filelock
import joblib
import torch

from textattack_ext.config import cache_folder
from textattack_ext.models.decoding.decoders import MIN_TOKENS
from textattack_ext.models.runtime.digests import weights_digest

# Each takes as much disk as its model.
_POLICIES_KEPT = 4
# It would stop at the first `count` finished beams, before the longer ones that `decoders` finds.
_PATIENCE = 1.5
_translators: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def suits(model: Any, beams: int) -> bool:
    config = model.config
    return (
        model.device.type == "cpu"
        and model.dtype == torch.float32
        and config.model_type == "t5"
        and config.dense_act_fn in ("relu", "gelu_new")
        and 2 * beams < config.vocab_size
        and importlib.util.find_spec("ctranslate2") is not None
    )


def beam_search(model: Any, source: list[int], count: int, max_tokens: int) -> list[list[int]]:
    """Likeliest first, without the end token. The model's weights must no longer change."""
    (result,) = translator(model).translate_batch(
        [list(map(str, source))],
        beam_size=count,
        num_hypotheses=count,
        patience=_PATIENCE,
        max_input_length=0,
        min_decoding_length=min(MIN_TOKENS - 1, max_tokens),
        max_decoding_length=max_tokens,
    )
    return [list(map(int, tokens)) for tokens in result.hypotheses]


def translator(model: Any) -> Any:
    """Converts the model on first use. The cache knows it by its weights, so it cannot go stale."""
    if model not in _translators:
        try:
            _translators[model] = _load(model, cache_folder() / "ctranslate2")
        except OSError:  # a container's cache is often read-only
            with tempfile.TemporaryDirectory() as scratch:
                _translators[model] = _load(model, Path(scratch))
    return _translators[model]


def _load(model: Any, cache: Path) -> Any:
    import ctranslate2

    cache.mkdir(parents=True, exist_ok=True)
    identity = weights_digest(model), model.config.to_json_string(), ctranslate2.__version__
    folder = cache / f"policy-{joblib.hash(identity)}"
    with filelock.FileLock(cache / ".lock"):
        if not folder.is_dir():
            _convert(model, folder)
        folder.touch()
        others = sorted(set(cache.glob("policy-*")) - {folder}, key=lambda f: -f.stat().st_mtime)
        for unused in others[_POLICIES_KEPT - 1 :]:
            shutil.rmtree(unused)
        return ctranslate2.Translator(
            str(folder), compute_type="float32", intra_threads=torch.get_num_threads()
        )


def _convert(model: Any, folder: Path) -> None:
    from ctranslate2.converters.transformers import T5Loader

    spec, config = T5Loader().get_model_spec(model), model.config
    # Each token is named by its id, so that the tokenizer stays ours.
    names = list(map(str, range(config.vocab_size)))
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names)
    spec.config.decoder_start_token = str(config.decoder_start_token_id)
    spec.config.bos_token = spec.config.unk_token = spec.config.decoder_start_token
    spec.config.eos_token = str(config.eos_token_id)
    spec.validate()
    spec.optimize()
    unfinished = folder.with_name("unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    spec.save(str(unfinished))
    unfinished.rename(folder)

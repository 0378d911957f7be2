"""Decoding by `generate`, for a hub model that brings generation settings of its own."""

from typing import Any

import torch

from textattack_ext.models.decoding.decoders import TOP_P

# The recipe sets the search and the length, so these say nothing of a model's own.
_NOT_ITS_OWN = {
    *("_from_model_config", "transformers_version", "use_cache"),
    *("bos_token_id", "decoder_start_token_id", "eos_token_id", "pad_token_id"),
    *("max_length", "max_new_tokens", "min_length", "min_new_tokens"),
    *("do_sample", "num_beams", "num_return_sequences", "num_beam_groups", "diversity_penalty"),
    *("output_attentions", "output_hidden_states"),
}


def suits(model: Any, decoder: str) -> bool:
    """`generate` has no diverse beam search without remote code."""
    own = model.generation_config.to_diff_dict().keys() - _NOT_ITS_OWN
    return bool(own) and decoder in ("beam", "sampling")


@torch.inference_mode()
def generate(
    model: Any, source: list[int], decoder: str, count: int, limit: int, seed: int
) -> list[list[int]]:
    """Up to `count` sequences of at most `limit` tokens, with any special tokens that it wrote."""
    options: dict[str, Any] = {"do_sample": False, "num_beams": count}
    if decoder == "sampling":
        own = model.generation_config.to_diff_dict()
        nucleus = {"top_p": own.get("top_p", TOP_P), "top_k": own.get("top_k", 0)}
        options = {"do_sample": True, "num_beams": 1, **nucleus}
    ids = torch.tensor([source], device=model.device)
    with torch.random.fork_rng([model.device] if model.device.type == "cuda" else []):
        # The recipes read their seed from the generator, which the fork puts back.
        torch.manual_seed(seed)
        sequences = model.generate(
            input_ids=ids,
            attention_mask=torch.ones_like(ids),
            num_return_sequences=count,
            num_beam_groups=1,
            diversity_penalty=0.0,
            max_length=limit + 1,
            max_new_tokens=None,
            min_length=0,
            min_new_tokens=None,
            return_dict_in_generate=False,
            **options,
        )
    return sequences[:, 1:].tolist()

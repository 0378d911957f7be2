"""What a text-to-text model predicts at each token of given targets."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch

from textattack_ext.models.decoding.tree import PrefixTree, is_t5, padded, tree_logits


def teacher_forced(
    model: Any, sources: Sequence[list[int]], targets: Sequence[Sequence[list[int]]]
) -> tuple[torch.Tensor, list[list[int]]]:
    """A table of logits; and for each target in turn, the row that predicts each of its tokens."""
    start = model.config.decoder_start_token_id
    if is_t5(model):
        trees, rows, first = [PrefixTree(start) for _ in sources], [], 0
        for tree, own in zip(trees, targets, strict=True):
            rows += [[first + node for node in tree.add(target)] for target in own]
            first += len(tree.tokens)
        return tree_logits(model, sources, trees), rows

    owners = [owner for owner, own in enumerate(targets) for _ in own]
    flat = [target for own in targets for target in own]
    source_ids, source_mask = padded(sources, model.device)
    inputs, mask = padded([[start, *target[:-1]] for target in flat], model.device)
    encoded = model.get_encoder()(input_ids=source_ids, attention_mask=source_mask)[0]
    logits = model(
        encoder_outputs=(encoded[owners],),
        attention_mask=source_mask[owners],
        decoder_input_ids=inputs,
        use_cache=False,
    ).logits
    ends = accumulate(map(len, flat))
    rows = [list(range(end - len(target), end)) for target, end in zip(flat, ends, strict=True)]
    return logits[mask].float(), rows

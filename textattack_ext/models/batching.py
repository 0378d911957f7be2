"""Length-sorted batches, each padded to its own longest text."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from textattack_ext.data import Text

_MAX_BATCH_TOKENS = 2048
# A batch ends where padding would cost more than a second batch does.
_SHORTEST_SHARE, _SMALLEST_BATCH = 0.75, 8
_BATCHES_SORTED_TOGETHER = 20


def tokenize(tokenizer: Any, texts: Sequence[Text], limit: int | None) -> list[dict[str, Any]]:
    """Unpadded token ids for each text or pair, cut to `limit` if there is one."""
    encoded = tokenizer(list(texts), truncation=limit is not None, max_length=limit, verbose=False)
    return [{key: values[index] for key, values in encoded.items()} for index in range(len(texts))]


def pad(tokenizer: Any, rows: Sequence[dict[str, Any]], device: Any) -> Any:
    # The notice recommends padding while tokenizing, which would rule out sorting by length.
    getattr(tokenizer, "deprecation_warnings", {})["Asking-to-pad-a-fast-tokenizer"] = True
    if len(rows) == 1:
        # GPT-2 and its kin have no padding token, and run one text at a time.
        return tokenizer.pad(list(rows), padding=False, return_tensors="pt").to(device)
    return tokenizer.pad(list(rows), padding="longest", return_tensors="pt").to(device)


def batches(
    tokenizer: Any, rows: Sequence[dict[str, Any]], device: Any
) -> Iterator[tuple[list[int], Any]]:
    """The positions in `rows` of each batch, and its tensors."""
    lengths = [len(row["input_ids"]) for row in rows]
    order = sorted(range(len(rows)), key=lambda index: -lengths[index])
    while order:
        size = max(1, _MAX_BATCH_TOKENS // max(1, lengths[order[0]]))
        alike = sum(lengths[i] >= _SHORTEST_SHARE * lengths[order[0]] for i in order[:size])
        size = min(size, max(alike, _SMALLEST_BATCH)) if tokenizer.pad_token else 1
        positions, order = order[:size], order[size:]
        yield positions, pad(tokenizer, [rows[index] for index in positions], device)


def plan_batches(lengths: list[int], size: int, epochs: int, seed: int) -> list[list[int]]:
    """Every epoch's shuffled batches. Texts of like length share one, which saves padding."""
    random = np.random.default_rng(seed)
    plan = []
    for _ in range(epochs):
        order, epoch = random.permutation(len(lengths)).tolist(), []
        for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
            pool = order[start : start + size * _BATCHES_SORTED_TOGETHER]
            pool.sort(key=lengths.__getitem__)
            epoch += [pool[first : first + size] for first in range(0, len(pool), size)]
        plan += [epoch[index] for index in random.permutation(len(epoch))]
    return plan

"""Length-sorted batches, each padded to its own longest text."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from textattack_ext.data import Text
from textattack_ext.models.runtime.devices import halving

Result = TypeVar("Result")
_BATCHES_SORTED_TOGETHER = 20


class _Limits(NamedTuple):
    tokens: int
    # A batch ends where padding would cost more than a second batch does.
    shortest_share: float
    fewest_texts: int


_ON_A_CPU, _ON_A_GPU = _Limits(2048, 0.75, 8), _Limits(16_384, 0.6, 64)


def tokenize(tokenizer: Any, texts: Sequence[Text], limit: int | None) -> list[dict[str, Any]]:
    """Unpadded token ids for each text or pair, cut to `limit` if there is one."""
    encoded = tokenizer(list(texts), truncation=limit is not None, max_length=limit, verbose=False)
    return [{key: values[index] for key, values in encoded.items()} for index in range(len(texts))]


def pad(tokenizer: Any, rows: Sequence[dict[str, Any]], device: Any) -> dict[str, torch.Tensor]:
    """As `tokenizer.pad`, which takes as long as a GPU needs for the model."""
    lengths = np.array([len(row["input_ids"]) for row in rows])
    real = np.arange(lengths.max()) < lengths[:, None]
    real = real[:, ::-1] if tokenizer.padding_side == "left" else real
    fillers = {"input_ids": tokenizer.pad_token_id, "token_type_ids": tokenizer.pad_token_type_id}
    tensors = {}
    for key in rows[0]:
        table = np.full(real.shape, fillers.get(key) or 0, dtype=np.int64)
        table[real] = [value for row in rows for value in row[key]]
        tensors[key] = torch.from_numpy(table).to(device)
    return tensors


def in_batches(
    work: Callable[[dict[str, torch.Tensor]], Result],
    tokenizer: Any,
    rows: Sequence[dict[str, Any]],
    device: torch.device,
    share: float = 1.0,
) -> Iterator[tuple[list[int], Result]]:
    """The positions in `rows` of each batch, and what `work` made of its tensors.

    A batch is filled to this `share` of the usual number of tokens.
    """

    def run(positions: Sequence[int]) -> tuple[list[int], Result]:
        return list(positions), work(pad(tokenizer, [rows[at] for at in positions], device))

    limits = _ON_A_CPU if device.type == "cpu" else _ON_A_GPU
    lengths = [len(row["input_ids"]) for row in rows]
    order = sorted(range(len(rows)), key=lambda index: -lengths[index])
    while order:
        size = max(1, int(share * limits.tokens) // max(1, lengths[order[0]]))
        alike = sum(lengths[i] >= limits.shortest_share * lengths[order[0]] for i in order[:size])
        # GPT-2 and its kin have no padding token, and run one text at a time.
        size = min(size, max(alike, limits.fewest_texts)) if tokenizer.pad_token else 1
        yield from halving(run, order[:size])
        del order[:size]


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

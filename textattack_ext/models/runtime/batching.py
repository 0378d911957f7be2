"""Length-sorted batches, each padded to its own longest text."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from textattack_ext.data import Text
from textattack_ext.models.runtime.devices import halving

Result = TypeVar("Result")
_BATCHES_SORTED_TOGETHER = 20
# The architectures whose answers are tested to ignore padding on the right. Others may not:
# ConvBERT's convolutions and MobileBERT's trigrams see it, and XLNet reads the last position.
IGNORE_PADDING = frozenset(
    {"albert", "bert", "camembert", "deberta", "deberta-v2", "distilbert", "electra"}
    | {"modernbert", "mpnet", "roberta", "xlm-roberta", "t5"}
    | {"gemma2", "gpt2", "llama", "mistral", "qwen2", "qwen3"}
)


class _Limits(NamedTuple):
    tokens: int
    # A batch ends where padding would cost more than a second batch does.
    shortest_share: float
    fewest_texts: int


_ON_A_CPU, _ON_A_GPU = _Limits(2048, 0.75, 8), _Limits(16_384, 0.6, 64)


def ignores_padding(model: Any) -> bool:
    model = model.get_base_model() if hasattr(model, "get_base_model") else model  # under PEFT
    # A subclass may pool over the padding.
    is_stock = type(model).__module__.startswith("transformers.")
    is_listed = is_stock and model.config.model_type in IGNORE_PADDING
    return is_listed and type(model).__name__ != "T5ForSequenceClassification"


def padding_id(model: Any) -> int | None:
    """The config's and not the tokenizer's: by it a decoder-only classifier finds a text's end."""
    token = getattr(model.config, "pad_token_id", None)
    is_token = token is not None and 0 <= token < getattr(model.config, "vocab_size", 0)
    return token if is_token else None


def tokenize(tokenizer: Any, texts: Sequence[Text], limit: int | None) -> list[dict[str, Any]]:
    """Unpadded token ids for each text or pair, cut to `limit` if there is one."""
    encoded = tokenizer(list(texts), truncation=limit is not None, max_length=limit, verbose=False)
    rows = [{key: values[index] for key, values in encoded.items()} for index in range(len(texts))]
    # GPT-2 and its kin add no token of their own, and no model runs on none.
    return [
        row if row["input_ids"] else dict(tokenizer(tokenizer.eos_token or ".")) for row in rows
    ]


def pad(
    tokenizer: Any, rows: Sequence[dict[str, Any]], device: Any, *, model: Any = None
) -> dict[str, torch.Tensor]:
    """As `tokenizer.pad`, which takes as long as a GPU needs for the model.

    Given the `model`, it pads as the model expects, whatever the tokenizer says.
    """
    token, on_the_left = tokenizer.pad_token_id, tokenizer.padding_side == "left"
    if model is not None:
        token, on_the_left = padding_id(model), getattr(model.config, "summary_type", "") == "last"
    lengths = np.array([len(row["input_ids"]) for row in rows])
    real = np.arange(lengths.max()) < lengths[:, None]
    real = real[:, ::-1] if on_the_left else real
    fillers = {"input_ids": token, "token_type_ids": tokenizer.pad_token_type_id}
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
    *,
    model: Any = None,
) -> Iterator[tuple[list[int], Result]]:
    """The positions in `rows` of each batch, and what `work` made of its tensors.

    A batch is filled to this `share` of the usual number of tokens. Given the `model`, a text's
    answer is the one that it gets alone: where padding might change it, none is padded.
    """

    def run(positions: Sequence[int]) -> tuple[list[int], Result]:
        batch = [rows[at] for at in positions]
        return list(positions), work(pad(tokenizer, batch, device, model=model))

    if not rows:
        return
    limits = _ON_A_CPU if device.type == "cpu" else _ON_A_GPU
    token = tokenizer.pad_token_id if model is None else padding_id(model)
    may_pad = model is None or (ignores_padding(model) and "attention_mask" in rows[0])
    lengths = [len(row["input_ids"]) for row in rows]
    # BART's and T5's classifiers refuse a batch whose texts differ in their number of end tokens.
    end = tokenizer.eos_token_id
    shapes = [(len(row["input_ids"]), row["input_ids"].count(end)) for row in rows]
    order = sorted(range(len(rows)), key=lambda i: -lengths[i] if may_pad else shapes[i])
    while order:
        size = max(1, int(share * limits.tokens) // max(1, lengths[order[0]]))
        if token is None:  # a decoder-only classifier then refuses any batch
            size = 1
        elif may_pad:
            shortest = limits.shortest_share * lengths[order[0]]
            alike = sum(lengths[index] >= shortest for index in order[:size])
            size = min(size, max(alike, limits.fewest_texts))
        else:
            size = sum(shapes[index] == shapes[order[0]] for index in order[:size])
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

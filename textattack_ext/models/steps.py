"""A sequence-to-sequence decoder, run a token at a time over a changing set of sequences."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence


class Steps:
    """Any model, through its own forward pass. Row `i` starts from `sources[owners[i]]`."""

    def __init__(self, model: Any, sources: Sequence[list[int]], owners: list[int]) -> None:
        self.model = model
        self.end_token: int = model.config.eos_token_id
        self.sequences: list[list[int]] = [[] for _ in owners]
        self.owners = owners
        ids, self._mask = padded(sources, model.device)
        self._encoded = model.get_encoder()(input_ids=ids, attention_mask=self._mask)[0]
        self._cache: Any = None

    @staticmethod
    def of(model: Any, sources: Sequence[list[int]], owners: list[int]) -> "Steps":
        return (_T5Steps if model.config.model_type == "t5" else Steps)(model, sources, owners)

    def logits(self) -> torch.Tensor:
        output = self.model(
            encoder_outputs=(self._encoded[self.owners],),
            attention_mask=self._mask[self.owners],
            decoder_input_ids=self._last_tokens()[:, None],
            past_key_values=self._cache,
            use_cache=True,
        )
        self._cache = output.past_key_values
        return output.logits[:, -1].float()

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        """Go on with the sequences `parents`, each extended by its token."""
        if parents and parents != list(range(len(self.sequences))):
            self._select(torch.tensor(parents, device=self.model.device))
        self.owners = [self.owners[parent] for parent in parents]
        self.sequences = [[*self.sequences[p], t] for p, t in zip(parents, tokens, strict=True)]

    def _select(self, rows: torch.Tensor) -> None:
        self._cache.reorder_cache(rows)

    def _last_tokens(self) -> torch.Tensor:
        start = self.model.config.decoder_start_token_id
        last = [sequence[-1] if sequence else start for sequence in self.sequences]
        return torch.tensor(last, device=self.model.device)


class _T5Steps(Steps):
    """T5's layers called directly, so that a source's attention keys serve all of its rows."""

    def __init__(self, model: Any, sources: Sequence[list[int]], owners: list[int]) -> None:
        super().__init__(model, sources, owners)
        self._decoder = model.get_decoder()
        self._source_keys = [
            (self._heads(cross.k(self._encoded)), self._heads(cross.v(self._encoded)))
            for cross in (block.layer[1].EncDecAttention for block in self._decoder.block)
        ]
        self._shared = len(sources) == 1
        if not self._shared:
            self._select_sources(torch.tensor(owners, device=model.device))
        # For each layer, the keys and values of the tokens so far.
        self._cache = [()] * len(self._decoder.block)

    def logits(self) -> torch.Tensor:
        config, length = self.model.config, len(self.sequences[0]) + 1
        hidden = self._decoder.embed_tokens(self._last_tokens())[:, None]
        bias = self._decoder.block[0].layer[0].SelfAttention.compute_bias(length, length)[:, :, -1:]
        for depth, block in enumerate(self._decoder.block):
            own, cross, feed_forward = block.layer
            hidden = hidden + self._attend_to_past(own, hidden, depth, bias)
            hidden = hidden + self._attend_to_source(cross, hidden, depth)
            hidden = feed_forward(hidden)
        hidden = self._decoder.final_layer_norm(hidden[:, 0])
        # transformers 5 gave this switch a name of its own.
        if getattr(config, "scale_decoder_outputs", config.tie_word_embeddings):
            hidden = hidden * config.d_model**-0.5
        return self.model.lm_head(hidden).float()

    def _attend_to_past(
        self, layer: Any, hidden: torch.Tensor, depth: int, bias: torch.Tensor
    ) -> torch.Tensor:
        attention, normed = layer.SelfAttention, layer.layer_norm(hidden)
        query, *new = (
            self._heads(part(normed)) for part in (attention.q, attention.k, attention.v)
        )
        if past := self._cache[depth]:
            new = [torch.cat(pair, dim=2) for pair in zip(past, new, strict=True)]
        keys, values = self._cache[depth] = new
        mixed = scaled_dot_product_attention(query, keys, values, bias.to(query.dtype), scale=1.0)
        return attention.o(mixed.reshape(len(hidden), 1, -1))

    def _attend_to_source(self, layer: Any, hidden: torch.Tensor, depth: int) -> torch.Tensor:
        attention, (keys, values) = layer.EncDecAttention, self._source_keys[depth]
        query = self._heads(attention.q(layer.layer_norm(hidden)))
        if self._shared:
            # The rows become the query positions of one sequence.
            query = query.transpose(0, 2)
            mixed = scaled_dot_product_attention(query, keys, values, scale=1.0).transpose(0, 2)
        else:
            mask = self._mask[:, None, None]
            mixed = scaled_dot_product_attention(query, keys, values, mask, scale=1.0)
        return attention.o(mixed.reshape(len(hidden), 1, -1))

    def _heads(self, projected: torch.Tensor) -> torch.Tensor:
        return projected.unflatten(-1, (self.model.config.num_heads, -1)).transpose(1, 2)

    def _select(self, rows: torch.Tensor) -> None:
        self._cache = [[part.index_select(0, rows) for part in pair] for pair in self._cache]
        if not self._shared:
            self._select_sources(rows)

    def _select_sources(self, rows: torch.Tensor) -> None:
        self._mask = self._mask[rows]
        self._source_keys = [(keys[rows], values[rows]) for keys, values in self._source_keys]


def padded(rows: Sequence[list[int]], device: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids padded on the right, and where the real ones are."""
    ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=-1)
    return ids.clamp(min=0).to(device), (ids >= 0).to(device)

"""A sequence-to-sequence decoder, run a token at a time over a changing set of sequences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

# Nodes that no row descends from are dropped once the others are less than this share.
_PRUNED_BELOW = 0.7
# Not cuDNN's, which builds a plan for each new shape, and the tree has a new one at every step.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class DecoderState:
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
    def of(model: Any, sources: Sequence[list[int]], owners: list[int]) -> "DecoderState":
        return (_T5DecoderState if model.config.model_type == "t5" else DecoderState)(
            model, sources, owners
        )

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
            self._select(parents)
        self.owners = [self.owners[parent] for parent in parents]
        self.sequences = [[*self.sequences[p], t] for p, t in zip(parents, tokens, strict=True)]

    def _select(self, rows: list[int]) -> None:
        self._cache.reorder_cache(self._tensor(rows))

    def _last_tokens(self) -> torch.Tensor:
        start = self.model.config.decoder_start_token_id
        return self._tensor([sequence[-1] if sequence else start for sequence in self.sequences])

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, device=self._mask.device)


class _T5DecoderState(DecoderState):
    """T5's layers called directly, so that a source's rows share what they have in common.

    The rows of a source are the query positions of one sequence. They attend to its encoded text,
    and to a tree of the tokens so far, in which a mask shows each row its own ancestors. Keys are
    thus computed and kept once, and choosing among the beams moves no more than that mask.
    """

    def __init__(self, model: Any, sources: Sequence[list[int]], owners: list[int]) -> None:
        super().__init__(model, sources, owners)
        self._decoder = model.get_decoder()
        self._source_keys = [
            (self._heads(cross.k(self._encoded)), self._heads(cross.v(self._encoded)))
            for cross in (block.layer[1].EncDecAttention for block in self._decoder.block)
        ]
        # For each layer, the keys and the values of the tree, by source and node.
        self._cache = [()] * len(self._decoder.block)
        self._node_positions = np.zeros((len(sources), 0), dtype=int)
        self._ancestors = np.zeros((len(owners), 0), dtype=bool)

    def logits(self) -> torch.Tensor:
        with sdpa_kernel(_KERNELS):
            return self._logits()

    def _logits(self) -> torch.Tensor:
        config, bias = self.model.config, self._grow_tree()
        hidden = self._decoder.embed_tokens(self._last_tokens())
        for depth, block in enumerate(self._decoder.block):
            self_attention, cross, feed_forward = block.layer
            hidden = hidden + self._attend_to_past(self_attention, hidden, depth, bias)
            query = cross.EncDecAttention.q(cross.layer_norm(hidden))
            mixed = self._attend(query, *self._source_keys[depth], self._mask[:, None, None])
            hidden = feed_forward(hidden + cross.EncDecAttention.o(mixed))
        hidden = self._decoder.final_layer_norm(hidden)
        # transformers 5 gave this switch a name of its own.
        if getattr(config, "scale_decoder_outputs", config.tie_word_embeddings):
            hidden = hidden * config.d_model**-0.5
        return self.model.lm_head(hidden).float()

    def _grow_tree(self) -> torch.Tensor:
        """Give each row a new node, and return its attention bias towards every node."""
        owners, position = np.array(self.owners), len(self.sequences[0])
        places = np.zeros_like(owners)
        for source in np.unique(owners):
            places[owners == source] = range((owners == source).sum())
        # A source with fewer rows than the others is filled up with row 0, whose copies go unread.
        grid = np.zeros((len(self._mask), width := places.max() + 1), dtype=int)
        grid[owners, places] = range(len(owners))
        self._grid, self._cells = self._tensor(grid), self._tensor(owners * width + places)
        self._ancestors = np.hstack([self._ancestors, np.eye(width, dtype=bool)[places]])
        self._node_positions = np.hstack([self._node_positions, np.full_like(grid, position)])

        attention = self._decoder.block[0].layer[0].SelfAttention
        by_position = attention.compute_bias(position + 1, position + 1)[0, :, -1]
        bias = by_position[:, self._tensor(self._node_positions)].transpose(0, 1)[:, :, None]
        return torch.where(self._tensor(self._ancestors[grid])[:, None], bias, -torch.inf)

    def _attend_to_past(
        self, layer: Any, hidden: torch.Tensor, depth: int, bias: torch.Tensor
    ) -> torch.Tensor:
        attention, normed = layer.SelfAttention, layer.layer_norm(hidden)
        new = [self._by_source(part(normed)) for part in (attention.k, attention.v)]
        if past := self._cache[depth]:
            new = [torch.cat(pair, dim=1) for pair in zip(past, new, strict=True)]
        self._cache[depth] = new
        keys, values = map(self._heads, new)
        return attention.o(self._attend(attention.q(normed), keys, values, bias.to(keys.dtype)))

    def _attend(
        self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        query = self._heads(self._by_source(query))
        mixed = scaled_dot_product_attention(query, keys, values, mask, scale=1.0)
        mixed = mixed.transpose(1, 2).flatten(2).flatten(0, 1)
        return mixed if len(self._grid) == 1 else mixed[self._cells]

    def _by_source(self, rows: torch.Tensor) -> torch.Tensor:
        return rows[None] if len(self._grid) == 1 else rows[self._grid]

    def _heads(self, projected: torch.Tensor) -> torch.Tensor:
        return projected.unflatten(-1, (self.model.config.num_heads, -1)).transpose(1, 2)

    def _select(self, rows: list[int]) -> None:
        self._ancestors, owners = self._ancestors[rows], np.array(self.owners)[rows]
        sources, nodes = self._node_positions.shape
        alive = np.array([self._ancestors[owners == at].any(axis=0) for at in range(sources)])
        if (needed := alive.sum(axis=1).max()) > _PRUNED_BELOW * nodes:
            return
        kept = np.argsort(~alive, axis=1, kind="stable")[:, :needed]
        self._ancestors = np.take_along_axis(self._ancestors, kept[owners], axis=1)
        self._node_positions = np.take_along_axis(self._node_positions, kept, axis=1)
        flat = self._tensor(kept + nodes * np.arange(sources)[:, None]).flatten()
        self._cache = [
            [part.flatten(0, 1).index_select(0, flat).unflatten(0, kept.shape) for part in pair]
            for pair in self._cache
        ]


def padded(rows: Sequence[list[int]], device: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids padded on the right, and where the real ones are."""
    ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=-1)
    return ids.clamp(min=0).to(device), (ids >= 0).to(device)

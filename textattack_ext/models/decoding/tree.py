"""T5's decoder over a tree of tokens, so that sequences share the work on a common start."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

# The parent of a tree's first node.
NO_PARENT = -1
# Nodes that are no longer needed are dropped once the others are less than this share.
_PRUNED_BELOW = 0.7
# Not cuDNN's, which builds a plan for each new shape, and the tree has a new one at every step.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def padded(rows: Sequence[Sequence[int]], device: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids padded on the right, and where the real ones are."""
    ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=-1)
    return ids.clamp(min=0).to(device), (ids >= 0).to(device)


def is_t5(model: Any) -> bool:
    return bool(model.config.model_type == "t5")


class PrefixTree:
    """Node 0 reads the start token. Each node predicts the tokens of its children."""

    def __init__(self, start_token: int) -> None:
        self.parents, self.tokens = [NO_PARENT], [start_token]
        self._children: dict[tuple[int, int], int] = {}

    def add(self, sequence: Sequence[int]) -> list[int]:
        """For each token, the node that predicts it. The last token needs no node of its own."""
        nodes = [0]
        for token in sequence[:-1]:
            if (nodes[-1], token) not in self._children:
                self._children[nodes[-1], token] = len(self.tokens)
                self.parents.append(nodes[-1])
                self.tokens.append(token)
            nodes.append(self._children[nodes[-1], token])
        return nodes


class TreeDecoder:
    """One tree for each source. A node attends to the encoded source and to its own ancestors.

    The nodes of a source are the query positions of one sequence, under a mask. Keys are thus
    computed and kept once, and choosing among beams moves no more than that mask.
    """

    def __init__(self, model: Any, sources: Sequence[Sequence[int]]) -> None:
        self.model, self._decoder = model, model.get_decoder()
        ids, self._mask = padded(sources, model.device)
        encoded = model.get_encoder()(input_ids=ids, attention_mask=self._mask)[0]
        self._source_keys = [
            (self._heads(cross.k(encoded)), self._heads(cross.v(encoded)))
            for cross in (block.layer[1].EncDecAttention for block in self._decoder.block)
        ]
        # For each layer, the keys and the values, by source and node.
        self._cache: list[list[torch.Tensor]] = [[] for _ in self._decoder.block]
        # By source and node: which nodes it descends from, itself included, and their number.
        self._ancestors = np.zeros((len(sources), 0, 0), dtype=bool)
        self._depths = np.zeros((len(sources), 0), dtype=int)

    def grow(
        self, owners: Sequence[int], parents: Sequence[int], tokens: Sequence[int]
    ) -> tuple[list[int], torch.Tensor]:
        """Add nodes to the trees of `owners`. Returns their numbers, and their next-token logits.

        Each tree numbers its new nodes in order, so a parent may be an earlier one of them.
        """
        nodes, bias = self._add_nodes(np.array(owners), parents)
        hidden = self._decoder.embed_tokens(self._tensor(tokens))
        with sdpa_kernel(_KERNELS):
            for depth, block in enumerate(self._decoder.block):
                self_attention, cross, feed_forward = block.layer
                hidden = hidden + self._attend_to_past(self_attention, hidden, depth, bias)
                query = cross.EncDecAttention.q(cross.layer_norm(hidden))
                mixed = self._attend(query, *self._source_keys[depth], self._mask[:, None, None])
                hidden = feed_forward(hidden + cross.EncDecAttention.o(mixed))
        hidden, config = self._decoder.final_layer_norm(hidden), self.model.config
        # transformers 5 gave this switch a name of its own.
        if getattr(config, "scale_decoder_outputs", config.tie_word_embeddings):
            hidden = hidden * config.d_model**-0.5
        return nodes, self.model.lm_head(hidden).float()

    def keep(self, owners: Sequence[int], nodes: Sequence[int]) -> list[int]:
        """Forget what these nodes do not descend from, if it is much. Returns their new numbers."""
        alive = np.zeros_like(self._depths, dtype=bool)
        np.logical_or.at(alive, list(owners), self._ancestors[owners, nodes])
        sources, size = alive.shape
        if (needed := alive.sum(axis=1).max()) > _PRUNED_BELOW * size:
            return list(nodes)
        kept, trees = np.argsort(~alive, axis=1, kind="stable")[:, :needed], np.arange(sources)
        self._ancestors = self._ancestors[trees[:, None, None], kept[:, :, None], kept[:, None]]
        self._depths = np.take_along_axis(self._depths, kept, axis=1)
        flat = self._tensor(kept + size * trees[:, None]).flatten()
        self._cache = [
            [part.flatten(0, 1).index_select(0, flat).unflatten(0, kept.shape) for part in pair]
            for pair in self._cache
        ]
        return (alive.cumsum(axis=1) - 1)[owners, nodes].tolist()

    def _add_nodes(
        self, owners: np.ndarray, parents: Sequence[int]
    ) -> tuple[list[int], torch.Tensor]:
        """The new nodes' numbers, and their attention bias towards every node."""
        places = np.zeros_like(owners)
        for source in np.unique(owners):
            places[owners == source] = range((owners == source).sum())
        # A source with fewer rows than the others is filled up with row 0, whose copies go unread.
        grid = np.zeros((len(self._mask), width := places.max() + 1), dtype=int)
        grid[owners, places] = range(len(owners))
        self._grid, self._cells = self._tensor(grid), self._tensor(owners * width + places)

        first = self._depths.shape[1]
        self._ancestors = np.pad(self._ancestors, ((0, 0), (0, width), (0, width)))
        self._ancestors[:, first:, first:] = np.eye(width, dtype=bool)
        for source, parent, node in zip(owners, parents, first + places, strict=True):
            if parent != NO_PARENT:
                self._ancestors[source, node] |= self._ancestors[source, parent]
        visible = self._ancestors[:, first:]
        self._depths = np.hstack([self._depths, visible.sum(axis=2)])

        attention, deepest = self._decoder.block[0].layer[0].SelfAttention, self._depths.max()
        by_distance = attention.compute_bias(deepest, deepest)[0, :, -1].flip(1)
        by_distance = torch.nn.functional.pad(by_distance, (0, 1), value=-torch.inf)
        distances = self._depths[:, first:, None] - self._depths[:, None]
        bias = by_distance[:, self._tensor(np.where(visible, distances, deepest))]
        return (first + places).tolist(), bias.transpose(0, 1)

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
        return mixed if len(self._grid) == 1 else mixed.index_select(0, self._cells)

    def _by_source(self, rows: torch.Tensor) -> torch.Tensor:
        if len(self._grid) == 1:
            return rows[None]
        return rows.index_select(0, self._grid.flatten()).unflatten(0, self._grid.shape)

    def _heads(self, projected: torch.Tensor) -> torch.Tensor:
        return projected.unflatten(-1, (self.model.config.num_heads, -1)).transpose(1, 2)

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, device=self._mask.device)


def tree_logits(
    model: Any, sources: Sequence[Sequence[int]], trees: Sequence[PrefixTree]
) -> torch.Tensor:
    """A row for each node, tree after tree."""
    owners = [owner for owner, tree in enumerate(trees) for _ in tree.tokens]
    parents = [parent for tree in trees for parent in tree.parents]
    tokens = [token for tree in trees for token in tree.tokens]
    return TreeDecoder(model, sources).grow(owners, parents, tokens)[1]

"""A sequence-to-sequence decoder, run a token at a time over a changing set of sequences."""

from collections.abc import Sequence
from typing import Any

import torch

from textattack_ext.models.decoding.tree import NO_PARENT, TreeDecoder, is_t5, padded


class DecoderState:
    """Row `i` starts from `sources[i]`."""

    def __init__(self, model: Any, sources: Sequence[list[int]]) -> None:
        self.model = model
        self.end_token: int = model.config.eos_token_id
        self.sequences: list[list[int]] = [[] for _ in sources]
        # The source of each row.
        self.owners = list(range(len(sources)))

    @staticmethod
    def of(model: Any, sources: Sequence[list[int]]) -> "DecoderState":
        return (_TreeState if is_t5(model) else _CachedState)(model, sources)

    def logits(self) -> torch.Tensor:
        raise NotImplementedError

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        """Go on with the sequences `parents`, each extended by its token."""
        if parents and parents != list(range(len(self.sequences))):
            self._select(parents)
        self.owners = [self.owners[parent] for parent in parents]
        self.sequences = [[*self.sequences[p], t] for p, t in zip(parents, tokens, strict=True)]

    def _select(self, rows: list[int]) -> None:
        raise NotImplementedError

    def _last_tokens(self) -> list[int]:
        start = self.model.config.decoder_start_token_id
        return [sequence[-1] if sequence else start for sequence in self.sequences]


class _CachedState(DecoderState):
    """Any model, through its own forward pass."""

    def __init__(self, model: Any, sources: Sequence[list[int]]) -> None:
        super().__init__(model, sources)
        ids, self._mask = padded(sources, model.device)
        self._encoded = model.get_encoder()(input_ids=ids, attention_mask=self._mask)[0]
        self._cache: Any = None

    def logits(self) -> torch.Tensor:
        output = self.model(
            encoder_outputs=(self._encoded[self.owners],),
            attention_mask=self._mask[self.owners],
            decoder_input_ids=torch.tensor(self._last_tokens(), device=self._mask.device)[:, None],
            past_key_values=self._cache,
            use_cache=True,
        )
        self._cache = output.past_key_values
        return output.logits[:, -1].float()

    def _select(self, rows: list[int]) -> None:
        self._cache.reorder_cache(torch.tensor(rows, device=self._mask.device))


class _TreeState(DecoderState):
    """T5, whose rows share what they have in common."""

    def __init__(self, model: Any, sources: Sequence[list[int]]) -> None:
        super().__init__(model, sources)
        self._tree, self._nodes = TreeDecoder(model, sources), [NO_PARENT] * len(sources)

    def logits(self) -> torch.Tensor:
        self._nodes, logits = self._tree.grow(self.owners, self._nodes, self._last_tokens())
        return logits

    def _select(self, rows: list[int]) -> None:
        owners = [self.owners[row] for row in rows]
        self._nodes = self._tree.keep(owners, [self._nodes[row] for row in rows])

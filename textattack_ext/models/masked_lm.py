"""How well a word could stand in another's place, by a masked language model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers

from textattack_ext.models.batching import batches, tokenize
from textattack_ext.models.loading import load_model, token_limit


class Slot(NamedTuple):
    """A word with the text on either side of it."""

    before: str
    word: str
    after: str


class MaskedLM(torch.nn.Module):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer

    @classmethod
    def load(cls, name: str, option: str = "masked_lm") -> "MaskedLM":
        return cls(*load_model(transformers.AutoModelForMaskedLM, name, option))

    @torch.inference_mode()
    def substitute_ranks(
        self, slots: Sequence[Slot], words: Sequence[Sequence[str]]
    ) -> list[dict[str, int]]:
        """For each slot, where each of its words ranks among the model's predictions, from 0.

        The model reads the intact sentence before the masked one, so its predictions follow the
        word's meaning as well as its grammar. Words outside its vocabulary are left out.
        """
        if not slots:
            return []
        mask = self.tokenizer.mask_token
        pairs = []
        for slot in slots:
            before, after = slot.before.replace(mask, ""), slot.after.replace(mask, "")
            # The space makes a first word take the same token as any other.
            pairs.append((f" {before}{slot.word}{after}", f" {before}{mask}{after}"))
        rows = tokenize(self.tokenizer, pairs, token_limit(self.model, self.tokenizer))
        ranks: list[dict[str, int]] = [{} for _ in slots]
        for positions, inputs in batches(self.tokenizer, rows, self.model.device):
            masked = inputs["input_ids"] == self.tokenizer.mask_token_id
            owners = masked.nonzero()[:, 0].tolist()
            for row, logits in zip(owners, self._logits_at(masked, inputs), strict=True):
                position = positions[row]
                ranks[position] = {
                    word: int((logits > logits[tokens].max()).sum())
                    for word in words[position]
                    if (tokens := self._tokens_for(word))
                }
        return ranks

    def _logits_at(self, masked: torch.Tensor, inputs: Any) -> torch.Tensor:
        # The vocabulary projection is most of the work, and only the masks need it.
        hook = self.model.get_output_embeddings().register_forward_pre_hook(
            lambda _, arguments: (arguments[0][masked],)
        )
        try:
            return self.model(**inputs).logits.float().cpu()
        finally:
            hook.remove()

    def _tokens_for(self, word: str) -> list[int]:
        """The single tokens that spell the word, as written or in lower case."""
        spellings = self.tokenizer([f" {word}", f" {word.lower()}"], add_special_tokens=False)
        unknown = self.tokenizer.unk_token_id
        return [ids[0] for ids in spellings["input_ids"] if len(ids) == 1 and ids[0] != unknown]

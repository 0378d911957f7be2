"""How well a word could stand in another's place, by a masked language model."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
import transformers

from textattack_ext.data import Text
from textattack_ext.models.batching import batches, tokenize
from textattack_ext.models.loading import load_model, token_limit

# The floor of TextAttack's own masked-LM transformations.
_MIN_CONFIDENCE = 5e-4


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
        pairs = [(f" {''.join(slot)}", self._masked(slot)) for slot in map(self._clean, slots)]
        ranks: list[dict[str, int]] = [{} for _ in slots]
        for position, logits in self._predict(pairs):
            ranks[position] = {
                word: int((logits > logits[tokens].max()).sum())
                for word in words[position]
                if (tokens := self._tokens_for(word))
            }
        return ranks

    @torch.inference_mode()
    def likeliest_words(self, slots: Sequence[Slot], count: int) -> list[list[str]]:
        """For each slot, masked, the whole words among the `count` likeliest tokens."""
        found: list[list[str]] = [[] for _ in slots]
        for position, logits in self._predict([self._masked(self._clean(slot)) for slot in slots]):
            top = logits.softmax(dim=0).topk(min(count, len(logits)))
            for token in top.indices[top.values >= _MIN_CONFIDENCE].tolist():
                word = self.tokenizer.decode([token]).strip()
                if word.isalpha() and token in self._tokens_for(word):
                    found[position].append(word)
        return found

    def _clean(self, slot: Slot) -> Slot:
        return Slot(*(part.replace(self.tokenizer.mask_token, "") for part in slot))

    def _masked(self, slot: Slot) -> str:
        # The space makes a first word take the same token as any other.
        return f" {slot.before}{self.tokenizer.mask_token}{slot.after}"

    def _predict(self, texts: Sequence[Text]) -> Iterator[tuple[int, torch.Tensor]]:
        """The position of each text whose mask was read, with the logits at that mask."""
        limit = token_limit(self.model, self.tokenizer)
        rows = tokenize(self.tokenizer, texts, limit) if texts else []
        for positions, inputs in batches(self.tokenizer, rows, self.model.device):
            masked = inputs["input_ids"] == self.tokenizer.mask_token_id
            owners = [positions[row] for row in masked.nonzero()[:, 0].tolist()]
            yield from zip(owners, self._logits_at(masked, inputs), strict=True)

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

"""How well a word could stand in another's place, by a masked language model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers

from textattack_ext.data import Text
from textattack_ext.models.runtime.batching import ignores_padding, in_batches, tokenize
from textattack_ext.models.runtime.loading import load_model, token_limit
from textattack_ext.models.runtime.scheduler import shares_batches

# The floor of TextAttack's own masked-LM transformations.
_MIN_CONFIDENCE = 5e-4


class Slot(NamedTuple):
    """A word with the text on either side of it."""

    before: str
    word: str
    after: str


class Prediction:
    """The masked LM's order of its vocabulary in one slot."""

    def __init__(self, language_model: "MaskedLM", logits: torch.Tensor) -> None:
        self._language_model, self._logits = language_model, logits

    def rank(self, word: str) -> int | None:
        """From 0; None for a word that takes several tokens."""
        tokens = self._language_model.tokens_for(word)
        return int((self._logits > self._logits[tokens].max()).sum()) if tokens else None

    def confident_tokens(self, min_confidence: float) -> list[str]:
        """As the vocabulary spells them, likeliest first."""
        probabilities = self._logits.softmax(dim=0)
        tokens = (probabilities >= min_confidence).nonzero()[:, 0]
        ranked = tokens[probabilities[tokens].argsort(descending=True)]
        return self._language_model.tokenizer.convert_ids_to_tokens(ranked.tolist())

    def likeliest(self, count: int, min_confidence: float = 0.0) -> list[str]:
        """The whole words among the `count` likeliest tokens."""
        top = self._logits.softmax(dim=0).topk(min(count, len(self._logits)))
        tokens = top.indices[top.values >= min_confidence].tolist()
        words = (self._language_model.tokenizer.decode([token]).strip() for token in tokens)
        return [
            word
            for word, token in zip(words, tokens, strict=True)
            if word.isalpha() and token in self._language_model.tokens_for(word)
        ]


class MaskedLM(torch.nn.Module):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self._tokens: dict[str, list[int]] = {}

    @classmethod
    def load(cls, name: str, option: str = "masked_lm") -> "MaskedLM":
        return cls(*load_model(transformers.AutoModelForMaskedLM, name, option))

    @shares_batches
    @torch.inference_mode()
    def forward(self, texts: Sequence[Text]) -> list[Prediction | None]:
        """For each text, the prediction at its first mask; None if the model reads no mask."""
        limit, mask = token_limit(self.model, self.tokenizer), self.tokenizer.mask_token_id
        rows = tokenize(self.tokenizer, texts, limit) if texts else []
        found: list[Prediction | None] = [None] * len(texts)
        for positions, logits in in_batches(
            self._logits_at_first_mask, self.tokenizer, rows, self.model.device, model=self.model
        ):
            for position, at_mask in zip(positions, logits, strict=True):
                if mask in rows[position]["input_ids"]:
                    found[position] = Prediction(self, at_mask)
        return found

    def predictions(self, slots: Sequence[Slot], *, word_in_sight: bool) -> list[Prediction | None]:
        """None for a slot that lies past what the model reads.

        With `word_in_sight` the model reads the intact sentence before the masked one, so its
        predictions follow the word's meaning as well as its grammar.
        """
        texts: list[Text] = [
            (f" {''.join(slot)}", self._masked(slot)) if word_in_sight else self._masked(slot)
            for slot in map(self._clean, slots)
        ]
        return self(texts)

    def substitute_ranks(
        self, slots: Sequence[Slot], words: Sequence[Sequence[str]]
    ) -> list[dict[str, int]]:
        """For each slot, the rank of each of its words that is in the model's vocabulary."""
        predictions = self.predictions(slots, word_in_sight=True)
        return [
            {word: rank for word in options if seen and (rank := seen.rank(word)) is not None}
            for options, seen in zip(words, predictions, strict=True)
        ]

    def likeliest_words(self, slots: Sequence[Slot], count: int) -> list[list[str]]:
        """For each slot, masked, the whole words among the `count` likeliest tokens."""
        predictions = self.predictions(slots, word_in_sight=False)
        return [seen.likeliest(count, _MIN_CONFIDENCE) if seen else [] for seen in predictions]

    def _clean(self, slot: Slot) -> Slot:
        return Slot(*(part.replace(self.tokenizer.mask_token, "") for part in slot))

    def _masked(self, slot: Slot) -> str:
        # The space makes a first word take the same token as any other.
        return f" {slot.before}{self.tokenizer.mask_token}{slot.after}"

    def _logits_at_first_mask(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        masks = (inputs["input_ids"] == self.tokenizer.mask_token_id).int().argmax(dim=1)
        rows = torch.arange(len(masks), device=masks.device)
        if not ignores_padding(self.model):
            # An untested head may bypass its projection layer, as MobileBERT's does.
            return self.model(**inputs).logits[rows, masks].float().cpu()
        # The vocabulary projection is most of the work, and only the masks need it.
        with self.model.get_output_embeddings().register_forward_pre_hook(
            lambda _, arguments: (arguments[0][rows, masks],)
        ):
            return self.model(**inputs).logits.float().cpu()

    def tokens_for(self, word: str) -> list[int]:
        """The single tokens that spell the word, as written or in lower case."""
        if word not in self._tokens:
            spellings = self.tokenizer([f" {word}", f" {word.lower()}"], add_special_tokens=False)
            single = [ids[0] for ids in spellings["input_ids"] if len(ids) == 1]
            self._tokens[word] = [token for token in single if token != self.tokenizer.unk_token_id]
        return self._tokens[word]

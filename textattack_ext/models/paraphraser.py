"""A T5 policy that rewrites one sentence."""

import re
import unicodedata
from typing import Any

import torch
import transformers

from textattack_ext.models.decoding import decode
from textattack_ext.models.loading import load_model
from textattack_ext.sentences import trailing_breaks

# The length gate allows 30 more characters, which seldom take more tokens than this.
_EXTRA_TOKENS = 12
_PIECE = re.compile(r"(?:</?[A-Za-z][^<>]*>|\S)+")
_CLAUSE_MARKS = ",.;:!?"


class Paraphraser(torch.nn.Module):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        # Flan models follow instructions; T5 paraphrasers are trained on the bare task name.
        instructed = "flan" in model.name_or_path.lower()
        self.prefix = "Paraphrase this sentence: " if instructed else "paraphrase: "

    @classmethod
    def load(cls, name: str, option: str = "policy") -> "Paraphraser":
        return cls(*load_model(transformers.AutoModelForSeq2SeqLM, name, option))

    def forward(
        self,
        sentence: str,
        *,
        decoder: str = "beam",
        count: int = 48,
        max_tokens: int | None = None,
        seed: int = 0,
    ) -> list[str]:
        """Distinct rewrites, best first, keeping whatever the model cannot spell."""
        head, body, tail, hidden = self._hide_unspellable(sentence)
        if not any(character.isalpha() for character in body):
            return []
        source = self.tokenizer(self.prefix + body)["input_ids"]
        limit = max_tokens or len(self.tokenizer(body)["input_ids"]) + _EXTRA_TOKENS
        rewrites = {_spaceless(body): ""}
        for tokens in decode(self.model, source, decoder, count, limit, seed):
            text = self._spell(tokens)
            intact = all(len(re.findall(rf"\b{mark}\b", text)) == 1 for mark in hidden)
            if text and intact and self.tokenizer.unk_token_id not in tokens:
                restored = re.sub(r"\w+", lambda word: hidden.get(word[0], word[0]), text)
                rewrites.setdefault(_spaceless(text), head + restored + tail)
        return [rewrite for rewrite in rewrites.values() if rewrite]

    def _hide_unspellable(self, sentence: str) -> tuple[str, str, str, dict[str, str]]:
        """Set aside such pieces at either end, and put a placeholder for each one in between."""
        content = sentence.removesuffix(trailing_breaks(sentence))
        pieces = [(piece, self._must_keep(piece[0])) for piece in _PIECE.finditer(content)]
        plain = [index for index, (_, keep) in enumerate(pieces) if not keep]
        if not plain:
            return sentence, "", "", {}
        start, end = pieces[plain[0]][0].start(), pieces[plain[-1]][0].end()
        body, position = "", start
        hidden: dict[str, str] = {}
        marks = (mark for number in range(1, 10_000) if (mark := f"X{number}") not in sentence)
        for piece, keep in pieces[plain[0] : plain[-1]]:
            if keep:
                mark, kept = next(marks), piece[0].rstrip(_CLAUSE_MARKS)
                hidden[mark] = kept
                body += sentence[position : piece.start()] + mark
                position = piece.start() + len(kept)
        return sentence[:start], body + sentence[position:end], sentence[end:], hidden

    def _must_keep(self, piece: str) -> bool:
        foreign = any(not c.isascii() and unicodedata.category(c)[0] in "LM" for c in piece)
        tokens = self.tokenizer(piece, add_special_tokens=False)["input_ids"]
        return foreign or self._spell(tokens) != piece

    def _spell(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        ).strip()


def _spaceless(text: str) -> str:
    return "".join(text.split())

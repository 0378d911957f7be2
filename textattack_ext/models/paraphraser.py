"""A sequence-to-sequence policy that rewrites one sentence."""

import math
import re
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import torch
import transformers

from textattack_ext.config import ASSETS, BRANCHING, BUNDLED_POLICY
from textattack_ext.errors import InputError
from textattack_ext.models.decoding import configured, ctranslate2
from textattack_ext.models.decoding.branching import Copy, branches
from textattack_ext.models.decoding.decoders import decode
from textattack_ext.models.decoding.tree import is_t5
from textattack_ext.models.runtime.bfloat16 import rounded
from textattack_ext.models.runtime.devices import halving, has_bfloat16
from textattack_ext.models.runtime.loading import load_model, read_manifest
from textattack_ext.models.runtime.scheduler import shares_batches
from textattack_ext.text.sentences import trailing_breaks

# The length gate allows 30 more characters, which seldom take more tokens than this.
_EXTRA_TOKENS = 12
# More would take memory and save no time.
_SENTENCES_ON_A_CPU = 2
_PIECE = re.compile(r"(?:</?[A-Za-z][^<>]*>|\S)+")
_CLAUSE_MARKS = ",.;:!?"


def policy_location(name: str) -> str:
    return str(ASSETS / "policy") if name == BUNDLED_POLICY else name


def usual_decoder(manifest: dict[str, Any]) -> str:
    """A policy that has learned to reword in place names the branching decoder."""
    return manifest.get("decoder", "beam")


def checked_prompt(prompt: object) -> str:
    if not isinstance(prompt, str) or prompt.count("{text}") != 1:
        raise InputError(f"prompt needs {{text}} once, as 'paraphrase: {{text}}', not {prompt!r}.")
    return prompt


@dataclass(frozen=True)
class Prompt:
    """A sentence as the model reads it. Pieces that it cannot spell are kept out of it."""

    head: str
    body: str
    tail: str
    # Each placeholder in the body, with the piece that it stands for.
    hidden: dict[str, str]
    source: list[int]
    max_tokens: int


class Paraphraser(torch.nn.Module):
    def __init__(
        self, model: Any, tokenizer: Any, manifest: dict[str, Any] | None = None, name: str = ""
    ) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.name: str = name or model.name_or_path
        # What `train` recorded; empty for any other model.
        self.manifest = manifest or {}
        # Flan models follow instructions; T5 paraphrasers are trained on the bare task name.
        # BART's and Pegasus's read the sentence alone.
        usual = "paraphrase: " if "t5" in model.config.model_type else ""
        usual = "Paraphrase this sentence: " if "flan" in model.name_or_path.lower() else usual
        self.prefix: str = self.manifest.get("prefix", usual)
        self.suffix = ""
        # One of `config.PRECISIONS`.
        self.precision = "auto"
        # False for a model that may still be learning, of which a converted copy would go stale.
        self._is_fixed = False

    @classmethod
    def load(cls, name: str, option: str = "policy") -> "Paraphraser":
        location = policy_location(name)
        model, tokenizer = load_model(transformers.AutoModelForSeq2SeqLM, location, option)
        paraphraser = cls(model, tokenizer, read_manifest(location), name)
        paraphraser._is_fixed = True
        return paraphraser

    def set_prompt(self, prompt: str) -> None:
        self.prefix, self.suffix = checked_prompt(prompt).split("{text}")

    def prepare(self, decoder: str, count: int) -> None:
        """Do now what would otherwise slow, or stop, the first sentence."""
        if decoder == BRANCHING and not is_t5(self.model):
            raise InputError(f"decoder={BRANCHING!r} needs a T5, and {self.name} is none.")
        if self._converts(decoder, count):
            ctranslate2.translator(self.model)

    def _converts(self, decoder: str, count: int) -> bool:
        plain = decoder == "beam" and self.precision != "bfloat16"
        plain = plain and not self._follows_own_config(decoder)
        return self._is_fixed and plain and ctranslate2.suits(self.model, count)

    def _follows_own_config(self, decoder: str) -> bool:
        """A policy from `train` is decoded as it was in training."""
        return self._is_fixed and not self.manifest and configured.suits(self.model, decoder)

    @property
    def _positions(self) -> float:
        """The tokens that the model can read or write. T5 has no limit."""
        return getattr(self.model.config, "max_position_embeddings", None) or math.inf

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
        options = {"decoder": decoder, "count": count, "max_tokens": max_tokens}
        return self.rewrite_each([(sentence, seed)], **options)[0]

    @shares_batches
    def rewrite_each(
        self,
        sentences: Sequence[tuple[str, int]],
        *,
        decoder: str,
        count: int,
        max_tokens: int | None,
    ) -> list[list[str]]:
        """`forward` for several sentences, each with its seed, decoded side by side."""

        def decoded(places: Sequence[int]) -> list[list[list[int]]]:
            piece, seeds = [prompts[at] for at in places], [sentences[at][1] for at in places]
            sources = [prompt.source for prompt in piece]
            limits = [int(min(max_tokens or p.max_tokens, self._positions - 1)) for p in piece]
            if self._converts(decoder, count):
                return [
                    ctranslate2.beam_search(self.model, source, count, limit)
                    for source, limit in zip(sources, limits, strict=True)
                ]
            # Autocast alone would round the weights again at every token.
            model = rounded(self.model) if self._is_fixed and self._in_bfloat16 else self.model
            with self.autocast():
                if decoder == BRANCHING:
                    copies = [self.copy(prompt) for prompt in piece]
                    found = branches(model, sources, copies, count)
                    return [[b.whole(c) for b in own] for own, c in zip(found, copies, strict=True)]
                if self._follows_own_config(decoder):
                    return [
                        configured.generate(model, source, decoder, count, limit, seed)
                        for source, limit, seed in zip(sources, limits, seeds, strict=True)
                    ]
                return decode(model, sources, decoder, count, limits, seeds)

        prompts = {at: prompt for at, (s, _) in enumerate(sentences) if (prompt := self.prompt(s))}
        size = _SENTENCES_ON_A_CPU if self.model.device.type == "cpu" else len(sentences) or 1
        places = list(prompts)
        groups = (places[start : start + size] for start in range(0, len(places), size))
        pieces = [piece for group in groups for piece in halving(decoded, group)]
        rewrites: list[dict[str, str]] = [{} for _ in sentences]
        for at, sequences in zip(prompts, chain.from_iterable(pieces), strict=True):
            for tokens in sequences:
                if rewrite := self.read(prompts[at], tokens):
                    rewrites[at].setdefault(_spaceless(rewrite), rewrite)
        return [list(found.values()) for found in rewrites]

    @property
    def _in_bfloat16(self) -> bool:
        is_usual = self.precision == "auto" and has_bfloat16(self.model.device)
        return is_usual or self.precision == "bfloat16"

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.model.device.type, torch.bfloat16, enabled=self._in_bfloat16)

    def prompt(self, sentence: str) -> Prompt | None:
        """None if the sentence holds nothing to rewrite, or more than the model reads."""
        head, body, tail, hidden = self._hide_unspellable(sentence)
        if not any(character.isalpha() for character in body):
            return None
        source = self.tokenizer(self.prefix + body + self.suffix)["input_ids"]
        if len(source) > self._positions:
            return None
        limit = len(self.tokenizer(body)["input_ids"]) + _EXTRA_TOKENS
        return Prompt(head, body, tail, hidden, source, limit)

    def copy(self, prompt: Prompt) -> Copy:
        tokens = self.tokenizer(prompt.body)["input_ids"]
        return Copy(tokens, self.tokenizer.convert_ids_to_tokens(tokens))

    def read(self, prompt: Prompt, tokens: list[int]) -> str | None:
        """The whole rewritten sentence; None for a mere copy, or if a piece was lost."""
        text = self._spell(tokens)
        intact = all(len(re.findall(rf"\b{mark}\b", text)) == 1 for mark in prompt.hidden)
        is_new = _spaceless(text) not in ("", _spaceless(prompt.body))
        if not (intact and is_new) or self.tokenizer.unk_token_id in tokens:
            return None
        restored = re.sub(r"\w+", lambda word: prompt.hidden.get(word[0], word[0]), text)
        return prompt.head + restored + prompt.tail

    def target(self, prompt: Prompt, rewrite: str) -> list[int] | None:
        """The tokens that `read` turns into `rewrite`; None if the model could not write it."""
        head, body, tail, hidden = self._hide_unspellable(rewrite)
        if (head, tail, hidden) != (prompt.head, prompt.tail, prompt.hidden):
            return None
        return self.tokenizer(body)["input_ids"]

    def _hide_unspellable(self, sentence: str) -> tuple[str, str, str, dict[str, str]]:
        """Keep out such pieces at either end, and put a placeholder for each one in between."""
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
        if piece.isascii() and piece.isalnum() and self._spells_ascii:
            return False
        foreign = any(not c.isascii() and unicodedata.category(c)[0] in "LM" for c in piece)
        return foreign or not self._spells(piece)

    @cached_property
    def _spells_ascii(self) -> bool:
        """If so, plain words need no check, which would take most of the time of a prompt."""
        return self._spells(string.ascii_letters + string.digits)

    def _spells(self, text: str) -> bool:
        return self._spell(self.tokenizer(text, add_special_tokens=False)["input_ids"]) == text

    def _spell(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        ).strip()


def _spaceless(text: str) -> str:
    return "".join(text.split())

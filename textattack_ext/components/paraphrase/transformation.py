"""A transformation that rewrites a sentence in place."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from textattack.shared import AttackedText
from textattack.transformations import Transformation

from textattack_ext.components.text import ExactText
from textattack_ext.config import BASE_POLICY, BRANCHING, BUNDLED_POLICY, DECODERS, PRECISIONS
from textattack_ext.errors import require_choice, require_count
from textattack_ext.models.chat.settings import names_chat_file
from textattack_ext.models.chat.writer import ChatWriter
from textattack_ext.models.paraphraser import Paraphraser, checked_prompt, usual_decoder
from textattack_ext.text.edits import Edit

# The paper has 48 beams. A chat model writes its candidates one after another.
_BEAMS, _BRANCHES, _CHAT_CANDIDATES = 48, 128, 16


class SentenceParaphrase(Transformation):
    """Rewrites, one at a time, each sentence that holds a word that may change.

    `attack_attrs["rank"]` keeps the decoder's order, which TextAttack's filter discards.
    With `decoder=None` the policy names its own.
    """

    def __init__(
        self,
        policy: str | Path | Paraphraser = BUNDLED_POLICY,
        *,
        decoder: str | None = "beam",
        candidates: int | None = None,
        prompt: str | None = None,
        max_tokens: int | None = None,
        precision: str | None = None,
    ) -> None:
        require_choice("precision", precision or "auto", PRECISIONS)
        require_choice("decoder", decoder or "beam", DECODERS)
        is_chat = names_chat_file(policy)
        if candidates is not None:
            require_count("candidates", candidates)
        prompt = None if prompt is None else checked_prompt(prompt)
        self.paraphraser: Any = policy
        if is_chat:
            self.paraphraser = ChatWriter(str(policy), prompt)
        elif isinstance(policy, str | Path):
            self.paraphraser = Paraphraser.load(str(policy))
        manifest = self.paraphraser.manifest
        decoder = decoder or usual_decoder(manifest)
        usual = _CHAT_CANDIDATES if is_chat else _BRANCHES if decoder == BRANCHING else _BEAMS
        candidates = candidates or usual
        if isinstance(self.paraphraser, Paraphraser):
            if prompt:
                self.paraphraser.set_prompt(prompt)
            self.paraphraser.precision = precision or self.paraphraser.precision
            self.paraphraser.prepare(decoder, candidates)
        self.policy = self.paraphraser.name
        self.decoder = decoder
        self.candidates = candidates
        self.max_tokens = max_tokens
        # None for a policy that `train` did not make.
        self.training_queries: int | None = manifest.get("victim_queries")
        trained_against = [manifest.get("victim"), *manifest.get("surrogates", ())]
        base = self.paraphraser.model.name_or_path if manifest else None
        self.models_behind = [name for name in (self.policy, base, *trained_against) if name]
        self.note = f"Policy: {self.policy}{_origin(self.policy, manifest)}."

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text, allowed, rewritten = ExactText.of(current_text), set(indices_to_modify), []
        for start, end in text.sentences:
            if allowed.isdisjoint(text.words_in((start, end))):
                continue
            rewrites = self.paraphraser(
                text.text[start:end],
                decoder=self.decoder,
                count=self.candidates,
                max_tokens=self.max_tokens,
                seed=np.random.randint(2**31),
            )
            for rank, rewrite in enumerate(rewrites):
                candidate = text.edited([Edit(start, end, rewrite)])
                candidate.attack_attrs["rank"] = rank
                if candidate.words:
                    _mark_a_position(candidate, text.words_in((start, end)).start)
                    rewritten.append(candidate)
        return rewritten

    @property
    def deterministic(self) -> bool:
        return self.decoder != "sampling"

    def extra_repr_keys(self) -> list[str]:
        return ["policy", "decoder", "candidates"]


def _origin(policy: str, manifest: dict[str, Any]) -> str:
    if names_chat_file(policy):
        return ", a chat model whose requests are counted apart from the victim's queries"
    if "victim_queries" not in manifest:
        return ", a base model that was never trained to attack" * (policy == BASE_POLICY)
    if policy == BUNDLED_POLICY:
        against = "the classifiers that its card names"
    else:
        against = manifest["victim"] or "the victim"
    return f", whose training spent {manifest['victim_queries']:,} queries on {against}"


def _mark_a_position(candidate: ExactText, sentence_start: int) -> None:
    """A rewrite may only drop words or punctuation, but stock constraints need a changed index."""
    if not candidate.attack_attrs["newly_modified_indices"]:
        for key in ("newly_modified_indices", "modified_indices"):
            candidate.attack_attrs[key].add(min(sentence_start, candidate.num_words - 1))

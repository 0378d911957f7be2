"""What our speed is measured against: TextAttack's own parts, and `generate`."""

import copy
from typing import Any

import torch
import transformers
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper
from textattack.shared import AbstractWordEmbedding
from textattack.transformations import WordSwapEmbedding, WordSwapMaskedLM

from textattack_ext.components import CheckedAttack, SharedConstraints, WordSwapNeighbours
from textattack_ext.components.baselines.transformations import spelled_like
from textattack_ext.config import MASKED_LM
from textattack_ext.data import Example
from textattack_ext.lexicon.neighbours import Neighbours
from textattack_ext.models.decoding.decoders import MIN_TOKENS
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.validity import Verdict

CANDIDATES = 48


def wrapper(victim: str) -> HuggingFaceModelWrapper:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(victim)
    return HuggingFaceModelWrapper(model, transformers.AutoTokenizer.from_pretrained(victim))


class _Unbatched(SharedConstraints):
    """One candidate at a time, as a TextAttack constraint checks them, and so in float32."""

    def verdicts(self, texts: Any, original: Any) -> list[Verdict]:
        return [SharedConstraints.verdicts(self, [text], original)[0] for text in texts]


def with_stock_parts(ours: CheckedAttack, victim: ModelWrapper) -> CheckedAttack:
    """The stock goal, wrapper and transformation, with our search, seed and unbatched gates."""
    own, count = ours.transformation, ours.transformation.max_candidates
    swaps = (
        WordSwapEmbedding(count, _Table(own.neighbours))
        if isinstance(own, WordSwapNeighbours)
        else _CasedMaskedLM("bae", MASKED_LM, max_candidates=count)
    )
    return CheckedAttack(
        UntargetedClassification(victim, query_budget=ours.goal_function.query_budget),
        [_Unbatched(c.gates) if isinstance(c, SharedConstraints) else c for c in ours.constraints]
        + ours.pre_transformation_constraints,
        swaps,
        copy.copy(ours.search_method),
        seed=ours.seed,
    )


class _CasedMaskedLM(WordSwapMaskedLM):
    """The stock class would also spend queries on `Film` and `FILM`."""

    def _bae_replacement_words(self, text: Any, indices: list[int]) -> list[list[str]]:
        guesses = super()._bae_replacement_words(text, indices)
        return [spelled_like(text.words[i], own) for i, own in zip(indices, guesses, strict=True)]


class _Table(AbstractWordEmbedding):
    """A neighbour table in the place of TextAttack's vectors. A word is its own index."""

    def __init__(self, neighbours: Neighbours) -> None:
        self.nearest_neighbours = neighbours
        self.word2index = self.index2word = str

    __getitem__ = get_mse_dist = get_cos_sim = word2index = index2word = nearest_neighbours = None


def beams(paraphraser: Paraphraser, example: Example) -> int:
    """The same weights and limits on length, in float32. Returns the number of candidates."""
    prompt = paraphraser.prompt(example.text)
    sequences = paraphraser.model.generate(
        torch.tensor([prompt.source], device=paraphraser.model.device),
        num_beams=CANDIDATES,
        num_return_sequences=CANDIDATES,
        min_length=MIN_TOKENS,
        max_new_tokens=prompt.max_tokens,
    )
    return len(sequences)

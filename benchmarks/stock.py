"""What our speed is measured against: TextAttack's own parts, `generate` and CTranslate2."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper
from textattack.shared import AbstractWordEmbedding
from textattack.transformations import WordSwapEmbedding, WordSwapMaskedLM

from textattack_ext.components import CheckedAttack, WordSwapNeighbours
from textattack_ext.components.baselines.transformations import spelled_like
from textattack_ext.config import MASKED_LM
from textattack_ext.data import Example
from textattack_ext.lexicon.neighbours import Neighbours
from textattack_ext.models.decoding.decoders import MIN_TOKENS, TOP_P
from textattack_ext.models.paraphraser import Paraphraser

CANDIDATES = 48


def wrapper(victim: str) -> HuggingFaceModelWrapper:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(victim)
    return HuggingFaceModelWrapper(model, transformers.AutoTokenizer.from_pretrained(victim))


class PipelineWrapper(ModelWrapper):
    """TextAttack's own wrapper for scikit-learn calls a method that the library has dropped."""

    def __init__(self, pipeline: Any) -> None:
        self.model = pipeline

    def __call__(self, texts: list[str]) -> Any:
        return self.model.predict_proba(texts)


def with_stock_parts(ours: CheckedAttack, victim: ModelWrapper) -> CheckedAttack:
    """The stock goal, wrapper and transformation, with our gates, search and seed."""
    own, count = ours.transformation, ours.transformation.max_candidates
    swaps = (
        WordSwapEmbedding(count, _Table(own.neighbours))
        if isinstance(own, WordSwapNeighbours)
        else _CasedMaskedLM("bae", MASKED_LM, max_candidates=count)
    )
    return CheckedAttack(
        UntargetedClassification(victim, query_budget=ours.goal_function.query_budget),
        ours.constraints + ours.pre_transformation_constraints,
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


def decoders(paraphraser: Paraphraser, folder: Path) -> dict[str, Callable[[Example], int]]:
    """The same weights and limits, in float32. Each returns its number of candidates."""
    import ctranslate2

    if not (converted := folder / "ctranslate2").exists():
        paraphraser.model.save_pretrained(folder)
        paraphraser.tokenizer.save_pretrained(folder)
        ctranslate2.converters.TransformersConverter(str(folder)).convert(str(converted))
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    translator = ctranslate2.Translator(
        str(converted), compute_type="float32", intra_threads=torch.get_num_threads()
    )

    def generate(example: Example, **options: Any) -> int:
        prompt = paraphraser.prompt(example.text)
        sequences = model.generate(
            torch.tensor([prompt.source]),
            num_return_sequences=CANDIDATES,
            min_length=MIN_TOKENS,
            max_new_tokens=prompt.max_tokens,
            **options,
        )
        return len(sequences)

    def translate(example: Example) -> int:
        prompt = paraphraser.prompt(example.text)
        (result,) = translator.translate_batch(
            [paraphraser.tokenizer.convert_ids_to_tokens(prompt.source)],
            beam_size=CANDIDATES,
            num_hypotheses=CANDIDATES,
            min_decoding_length=MIN_TOKENS - 1,
            max_decoding_length=prompt.max_tokens,
        )
        return len(result.hypotheses)

    return {
        "generate beams": partial(generate, num_beams=CANDIDATES),
        "generate samples": partial(generate, do_sample=True, top_p=TOP_P, top_k=0),
        "CTranslate2 beams": translate,
    }

"""The nine attacks that the first paper compares with (Table 8), under the shared constraints."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textattack.models.wrappers import ModelWrapper
from textattack.search_methods import SearchMethod
from textattack.transformations import CompositeTransformation, Transformation

from textattack_ext import components
from textattack_ext.components import BoundedBeamSearch, BoundedIGA, BoundedWordSwapWIR
from textattack_ext.config import MASKED_LM
from textattack_ext.recipes.base import SharedOptions, SharedRecipe


class _Baseline(SharedRecipe):
    search: ClassVar[Callable[[], SearchMethod]]
    max_candidates: ClassVar[int]


class _EmbeddingBaseline(_Baseline):
    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        synonyms: str | Path | None = None,
        max_candidates: int | None = None,
        **shared: Any,
    ) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        count = cls.max_candidates if max_candidates is None else max_candidates
        swaps = components.WordSwapNeighbours(synonyms, max_candidates=count)
        return cls.assemble(options.victim_goal(model_wrapper), swaps, cls.search(), options)


class _LanguageModelBaseline(_Baseline):
    edits: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        masked_lm: str = MASKED_LM,
        max_candidates: int | None = None,
        **shared: Any,
    ) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        count = cls.max_candidates if max_candidates is None else max_candidates
        changes: Transformation = components.WordSwapPaddedMaskedLM(masked_lm, max_candidates=count)
        if cls.edits:
            edits = [
                components.WordEditMaskedLM(e, masked_lm, max_candidates=count) for e in cls.edits
            ]
            changes = CompositeTransformation([changes, *edits])
        return cls.assemble(options.victim_goal(model_wrapper), changes, cls.search(), options)


class SharedTextFooler(_EmbeddingBaseline):
    """Embedding-based, low-budget: words ranked by deletion, swapped for their neighbours."""

    search, max_candidates = BoundedWordSwapWIR, 50


class SharedEmbeddingBeam(_EmbeddingBaseline):
    """Embedding-based, medium-budget."""

    search, max_candidates = partial(BoundedBeamSearch, 5), 25


class SharedIGA(_EmbeddingBaseline):
    """Embedding-based, high-budget: a genetic search."""

    search, max_candidates = BoundedIGA, 50


class SharedBAE(_LanguageModelBaseline):
    """LM-based, low-budget (BAE-R): words ranked by deletion, swapped for the LM's guesses."""

    search, max_candidates = BoundedWordSwapWIR, 50


class SharedLMBeamSmall(_LanguageModelBaseline):
    """LM-based, low-budget."""

    search, max_candidates = partial(BoundedBeamSearch, 2), 5


class SharedLMBeam(_LanguageModelBaseline):
    """LM-based, medium-budget (variant 1)."""

    search, max_candidates = partial(BoundedBeamSearch, 5), 25


class SharedLMGenetic(_LanguageModelBaseline):
    """LM-based, medium-budget (variant 2)."""

    search, max_candidates = BoundedIGA, 25


class SharedLMBeamLarge(_LanguageModelBaseline):
    """LM-based, high-budget (variant 1)."""

    search, max_candidates = partial(BoundedBeamSearch, 10), 50


class SharedLMEditBeam(_LanguageModelBaseline):
    """LM-based, high-budget (variant 2): it also adds and deletes words."""

    search, max_candidates, edits = partial(BoundedBeamSearch, 5), 25, ("insert", "merge")

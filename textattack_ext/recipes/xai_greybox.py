"""A Grey-box Text Attack Framework using Explainable AI."""

from collections.abc import Sequence
from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.components.swapping.feedback import MIN_TRUST
from textattack_ext.config import MASKED_LM
from textattack_ext.errors import InputError, require_choice
from textattack_ext.explain import Explainer, LeaveOneOut, Lime, NoExplainer
from textattack_ext.lexicon.substitutes import SOURCES
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.recipes.base import SharedOptions, SharedRecipe, Surrogates

_PAPER_CANDIDATES = 8


class XaiGreybox(SharedRecipe):
    """LIME ranks the words, synonyms replace them, surrogates guide, and the victim decides."""

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        mode: str | None = None,
        surrogates: Surrogates | None = None,
        explainer: str | Explainer = "lime",
        lime_samples: int | None = None,
        max_swaps: int | None = None,
        min_trust: float = MIN_TRUST,
        sources: Sequence[str] = SOURCES,
        max_candidates: int | None = None,
        homoglyphs: bool = False,
        masked_lm: str | MaskedLM | None = None,
        additions: None = None,
        **shared: Any,
    ) -> components.CheckedAttack:
        if additions is not None:
            raise InputError(
                "xai-greybox only replaces words, so leave out additions. "
                "For phrases and intensifiers, use the recipe stock-phrases."
            )
        options = SharedOptions(**shared)
        mode = mode or options.preset
        search = components.GreyBoxSearch(
            _explainer(explainer, lime_samples),
            mode=mode,
            max_swaps=max_swaps,
            min_trust=min_trust,
            homoglyphs=homoglyphs,
        )
        goal = options.surrogate_goal(model_wrapper, surrogates, mode)
        swaps = (
            components.WordSwapWordNetInContext(
                masked_lm or MASKED_LM,
                max_candidates=_PAPER_CANDIDATES if max_candidates is None else max_candidates,
            )
            if mode == "paper"
            else components.WordSwapGuarded(
                masked_lm,
                sources=sources,
                max_candidates=max_candidates,
                settings=options.gate_settings,
            )
        )
        return cls.assemble(goal, swaps, search, options)


def _explainer(explainer: str | Explainer, lime_samples: int | None) -> Explainer:
    if not isinstance(explainer, str):
        return explainer
    known: dict[str, Explainer] = {
        "lime": Lime(lime_samples),
        "leave-one-out": LeaveOneOut(),
        "none": NoExplainer(),
    }
    require_choice("explainer", explainer, known)
    return known[explainer]

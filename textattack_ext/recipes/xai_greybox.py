"""A Grey-box Text Attack Framework using Explainable AI."""

from collections.abc import Sequence
from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.config import MASKED_LM
from textattack_ext.errors import require_choice
from textattack_ext.explain import Explainer, LeaveOneOut, Lime
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.recipes.base import SharedOptions, SharedRecipe, surrogate_goal
from textattack_ext.victims.surrogates import SurrogateSource


class XaiGreybox(SharedRecipe):
    """LIME ranks the words, WordNet swaps them, surrogates vote, and the victim decides."""

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        mode: str | None = None,
        surrogates: str | Sequence[SurrogateSource] | None = None,
        classes: Sequence[str] | None = None,
        explainer: str | Explainer = "lime",
        lime_samples: int | None = None,
        max_swaps: int | None = None,
        max_candidates: int = 8,
        additions: bool = True,
        homoglyphs: bool = False,
        masked_lm: str | MaskedLM = MASKED_LM,
        **shared: Any,
    ) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        if isinstance(explainer, str):
            known: dict[str, Explainer] = {
                "lime": Lime(lime_samples),
                "leave-one-out": LeaveOneOut(),
            }
            require_choice("explainer", explainer, known)
            explainer = known[explainer]
        mode = mode or options.preset
        search = components.GreyBoxSearch(
            explainer,
            mode=mode,
            max_swaps=max_swaps,
            asides=additions and mode != "paper",
            homoglyphs=homoglyphs,
        )
        goal = surrogate_goal(model_wrapper, surrogates, classes, options.preset, mode)
        swaps = (
            components.WordSwapWordNetInContext(masked_lm, max_candidates=max_candidates)
            if mode == "paper"
            else components.WordSwapGuarded(
                masked_lm, max_candidates=max_candidates, intensifiers=additions
            )
        )
        return cls.assemble(goal, swaps, search, options)

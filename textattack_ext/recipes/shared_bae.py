"""BAE-R, as the first paper ran it (Appendix B)."""

from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.config import MASKED_LM
from textattack_ext.recipes.base import SharedOptions, SharedRecipe


class SharedBAE(SharedRecipe):
    """Words ranked by deletion, and swapped for a masked language model's predictions."""

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        masked_lm: str = MASKED_LM,
        max_candidates: int = 50,
        **shared: Any,
    ) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        swaps = components.WordSwapPaddedMaskedLM(masked_lm, max_candidates=max_candidates)
        goal = components.VictimGoal(model_wrapper)
        return cls.assemble(goal, swaps, components.BoundedWordSwapWIR(), options)

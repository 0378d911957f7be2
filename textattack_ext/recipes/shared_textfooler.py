"""TextFooler, as the first paper ran it (Appendix B)."""

from pathlib import Path
from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.recipes.base import SharedOptions, SharedRecipe


class SharedTextFooler(SharedRecipe):
    """Words ranked by deletion, and swapped for their embedding neighbours."""

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        synonyms: str | Path | None = None,
        max_candidates: int = 50,
        **shared: Any,
    ) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        swaps = components.WordSwapNeighbours(synonyms, max_candidates=max_candidates)
        goal = components.VictimGoal(model_wrapper)
        return cls.assemble(goal, swaps, components.BoundedWordSwapWIR(), options)

"""Does a filler such as "to be perfectly honest" change the model's answer?"""

from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.config import DEFAULT_QUERY_BUDGET
from textattack_ext.recipes.base import SharedOptions, SharedRecipe


class StockPhrases(SharedRecipe):
    """Adds one harmless phrase, one intensifier or both, and never replaces a word."""

    @classmethod
    def build(cls, model_wrapper: ModelWrapper, **shared: Any) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        goal = options.victim_goal(model_wrapper, query_budget=DEFAULT_QUERY_BUDGET)
        return cls.assemble(goal, components.PhraseInsertion(), components.PhraseSearch(), options)

"""Does a typo, a capital letter or a stray space change the model's answer?"""

from collections.abc import Sequence
from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.components.noise.bound import MAX_SHARE
from textattack_ext.components.noise.sites import DISGUISES, EVERYDAY
from textattack_ext.config import DEFAULT_QUERY_BUDGET, GATE_OPTIONS
from textattack_ext.errors import InputError
from textattack_ext.options import as_names
from textattack_ext.recipes.base import SharedOptions, SharedRecipe


class SurfaceNoise(SharedRecipe):
    """Changes how words are written, and never which words are meant. It loads no model."""

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        kinds: str | Sequence[str] = EVERYDAY,
        disguises: bool = False,
        max_share: float = MAX_SHARE,
        **shared: Any,
    ) -> components.CheckedAttack:
        if refused := shared.keys() & {*GATE_OPTIONS, "gates"}:
            raise InputError(
                f"surface-noise has a bound of its own and no gates, so leave out {min(refused)}."
            )
        if not isinstance(disguises, bool):
            raise InputError(f"disguises must be True or False, not {disguises!r}.")
        options = SharedOptions(**shared)
        noise = components.NoiseInsertion(as_names("kinds", kinds) + DISGUISES * disguises)
        bound = components.NoiseBound(noise.kinds, max_share)
        goal = options.victim_goal(model_wrapper, query_budget=DEFAULT_QUERY_BUDGET)
        return cls.assemble(goal, noise, components.NoiseSearch(), options, bound=bound)

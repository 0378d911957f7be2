"""What all recipes share: their common options and the one constraint set."""

from collections.abc import Sequence
from typing import Any

from textattack.attack_recipes import AttackRecipe
from textattack.constraints import Constraint
from textattack.constraints.pre_transformation import RepeatModification
from textattack.models.wrappers import ModelWrapper
from textattack.search_methods import SearchMethod
from textattack.transformations import Transformation

from textattack_ext import components
from textattack_ext.components.constraints import edits_words
from textattack_ext.config import (
    DEFAULT_QUERY_BUDGET,
    SURROGATE_PRESETS,
    ZERO_SHOT_SURROGATE,
    gate_settings,
)
from textattack_ext.errors import InputError
from textattack_ext.validity import Gates
from textattack_ext.victims.surrogates import SurrogateSource

# A vote needs three surrogates. As guides, a third costs more time than it finds faults.
_GUIDES = 2


class SharedOptions:
    """Checked before any model loads. Further keywords replace fields of `GateSettings`."""

    def __init__(
        self,
        *,
        preset: str = "default",
        protect: str | Sequence[str] | None = None,
        seed: int | None = None,
        gates: Gates | None = None,
        **changes: Any,
    ) -> None:
        settings = gate_settings(preset, **changes)
        if gates is not None and changes:
            raise InputError(f"{min(changes)} cannot change gates that are already loaded.")
        self.preset, self.protect, self.seed = preset, protect, seed
        self.gates = gates or settings


def surrogate_goal(
    victim: ModelWrapper,
    surrogates: SurrogateSource | Sequence[SurrogateSource] | None,
    classes: Sequence[str] | None,
    preset: str,
    mode: str,
) -> components.SurrogateEnsembleGoal:
    """Without `surrogates`, the preset's; for other classes than theirs, a zero-shot one."""
    fallback = None
    if surrogates is None and mode == "paper":
        # A zero-shot model is too often wrong for a search that obeys its vote.
        surrogates = SURROGATE_PRESETS[preset]
    elif surrogates is None:
        surrogates = SURROGATE_PRESETS[preset][: None if preset == "paper" else _GUIDES]
        fallback = ZERO_SHOT_SURROGATE
    elif isinstance(surrogates, str) or not isinstance(surrogates, Sequence):
        surrogates = [surrogates]
    return components.SurrogateEnsembleGoal(
        victim, surrogates, classes=classes, fallback=fallback, query_budget=DEFAULT_QUERY_BUDGET
    )


class SharedRecipe(components.CheckedAttack, AttackRecipe):
    @classmethod
    def assemble(
        cls,
        goal: components.VictimGoal,
        transformation: Transformation,
        search: SearchMethod,
        options: SharedOptions,
        own_constraints: Sequence[Constraint] = (),
    ) -> components.CheckedAttack:
        constraints = [
            *own_constraints,
            components.SharedConstraints(options.gates),
            components.ColumnModification(options.protect),
            components.VictimWindowModification(goal.model),
        ]
        if edits_words(transformation):
            constraints += [
                RepeatModification(),
                components.StopwordModificationAnyCase(),
                components.WholeWordModification(),
            ]
        return cls(goal, constraints, transformation, search, seed=options.seed)

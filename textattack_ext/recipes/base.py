"""What all recipes share: their common options and the one constraint set."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from textattack.attack_recipes import AttackRecipe
from textattack.constraints.pre_transformation import RepeatModification
from textattack.search_methods import SearchMethod
from textattack.transformations import Transformation, WordSwap

from textattack_ext import components
from textattack_ext.config import GATE_PRESETS, GateSettings
from textattack_ext.errors import InputError, require_choice
from textattack_ext.validity import Gates


class SharedOptions:
    """Checked before any model loads. Further keywords replace fields of `GateSettings`."""

    def __init__(
        self,
        *,
        preset: str = "default",
        protect: str | Sequence[str] | None = None,
        seed: int | None = None,
        gates: Gates | None = None,
        **gate_settings: Any,
    ) -> None:
        require_choice("preset", preset, GATE_PRESETS)
        if unknown := set(gate_settings) - {f.name for f in dataclasses.fields(GateSettings)}:
            raise InputError(f"This recipe has no option {min(unknown)!r}. See docs/recipes.md.")
        if gates is not None and gate_settings:
            raise InputError(f"{min(gate_settings)} cannot change gates that are already loaded.")
        self.preset, self.protect, self.seed = preset, protect, seed
        self.gates = gates or dataclasses.replace(GATE_PRESETS[preset], **gate_settings)


class SharedRecipe(components.CheckedAttack, AttackRecipe):
    @classmethod
    def assemble(
        cls,
        goal: components.VictimGoal,
        transformation: Transformation,
        search: SearchMethod,
        options: SharedOptions,
    ) -> components.CheckedAttack:
        constraints = [
            components.SharedConstraints(options.gates),
            components.ColumnModification(options.protect),
            components.VictimWindowModification(goal.model),
        ]
        if isinstance(transformation, WordSwap):
            constraints += [
                RepeatModification(),
                components.StopwordModificationAnyCase(),
                components.WholeWordModification(),
            ]
        return cls(goal, constraints, transformation, search, seed=options.seed)

"""What all recipes share: their common options and the one constraint set."""

from collections.abc import Sequence
from typing import Any

from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints import Constraint
from textattack.constraints.pre_transformation import RepeatModification
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.search_methods import SearchMethod
from textattack.transformations import Transformation

from textattack_ext import components
from textattack_ext.components.constraints import edits_words
from textattack_ext.config import (
    CLASS_NAMES,
    DEFAULT_QUERY_BUDGET,
    SURROGATE_PRESETS,
    gate_settings,
)
from textattack_ext.errors import InputError
from textattack_ext.options import as_names
from textattack_ext.validity import Gates
from textattack_ext.victims.surrogates import SurrogateSource

Surrogates = SurrogateSource | Sequence[SurrogateSource]

# By preset and mode, how many of the preset's surrogates serve. A vote needs three. As a guide,
# each costs as much time as the victim.
_SURROGATES_USED = {("default", "default"): 1}
# By mode, for classes that those do not know. Their names are too often misleading for a search
# that obeys its vote.
_FALLBACKS = {"default": CLASS_NAMES, "paper": None}
_GOAL_OPTIONS = ("classes", "source_class", "target_class", "answers", "timeout")


class SharedOptions:
    """Checked before any model loads. Further keywords go to the goal or the `GateSettings`."""

    def __init__(
        self,
        *,
        preset: str = "default",
        protect: str | Sequence[str] | None = None,
        keep_words: str | Sequence[str] = (),
        seed: int | None = None,
        gates: Gates | None = None,
        **changes: Any,
    ) -> None:
        self._goal_options = {key: changes.pop(key) for key in _GOAL_OPTIONS if key in changes}
        settings = gate_settings(preset, **changes)
        if gates is not None and changes:
            raise InputError(f"{min(changes)} cannot change gates that are already loaded.")
        self.preset, self.protect, self.seed = preset, protect, seed
        self.keep_words = as_names("keep_words", keep_words)
        self.gates = gates or settings
        self.gate_settings = gates.settings if gates else settings

    def victim_goal(self, victim: ModelWrapper, **stock: Any) -> components.VictimGoal:
        return components.VictimGoal(victim, **self._goal_options, **stock)

    def surrogate_goal(
        self, victim: ModelWrapper, surrogates: Surrogates | None, mode: str
    ) -> components.SurrogateEnsembleGoal:
        """Without `surrogates`, the preset's; for other classes than theirs, their names."""
        fallback = None
        if surrogates is None:
            surrogates = SURROGATE_PRESETS[self.preset][: _SURROGATES_USED.get((self.preset, mode))]
            fallback = _FALLBACKS[mode]
        elif isinstance(surrogates, str) or not isinstance(surrogates, Sequence):
            surrogates = [surrogates]
        return components.SurrogateEnsembleGoal(
            victim,
            surrogates,
            fallback=fallback,
            query_budget=DEFAULT_QUERY_BUDGET,
            **self._goal_options,
        )


class SharedRecipe(components.CheckedAttack, AttackRecipe):
    @classmethod
    def assemble(
        cls,
        goal: components.VictimGoal,
        transformation: Transformation,
        search: SearchMethod,
        options: SharedOptions,
        extra_constraints: Sequence[Constraint] = (),
        bound: Constraint | None = None,
    ) -> components.CheckedAttack:
        """A `bound` takes the place of the shared constraints."""
        constraints = [
            *extra_constraints,
            bound or components.SharedConstraints(options.gates),
            components.ColumnModification(options.protect),
            components.VictimWindowModification(goal.model),
        ]
        if edits_words(transformation):
            constraints += [RepeatModification(), components.WholeWordModification()]
            # The meaning gate can tell whether `yet` may stand for `but`.
            if not isinstance(transformation, components.WordSwapGuarded):
                constraints.append(components.StopwordModificationAnyCase())
        attack = cls(goal, constraints, transformation, search, seed=options.seed)
        components.keep_words(attack, options.keep_words)
        return attack


def directed(
    attack: Attack, source_class: str | int | None = None, target_class: str | int | None = None
) -> Attack:
    """Any classification attack, stock ones included, from one class or towards one."""
    goal = attack.goal_function
    if isinstance(goal, components.VictimGoal):
        goal.direct(
            goal.source_class if source_class is None else source_class,
            goal.target_class if target_class is None else target_class,
        )
        return attack
    if type(goal) is not UntargetedClassification:
        raise InputError(
            "--source-class and --target-class need an attack whose goal is untargeted "
            f"classification, and this one's is {type(goal).__name__}. Leave them out."
        )
    goal = components.VictimGoal(
        goal.model,
        source_class=source_class,
        target_class=target_class,
        query_budget=goal.query_budget,
        model_batch_size=goal.batch_size,
    )
    constraints = attack.constraints + attack.pre_transformation_constraints
    return Attack(goal, constraints, attack.transformation, attack.search_method)

"""Any recipe or attack file, rebuilt on the run's victim, constraints and budget."""

import difflib
import inspect
import logging
import pydoc
from collections.abc import Callable, Mapping
from typing import Any

from textattack import Attack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.goal_functions import UntargetedClassification

from textattack_ext import components, recipes
from textattack_ext.benchmark.meter import MeteredVictim
from textattack_ext.benchmark.names import split_options
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.config import SurrogateSpec, gate_settings
from textattack_ext.errors import InputError
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.validity import Gates
from textattack_ext.victims.fitted import names_data_file
from textattack_ext.victims.loading import (
    load_from_python_file,
    local_path,
    names_python_file,
    same_model,
)
from textattack_ext.victims.surrogates import Surrogate, load_surrogate

logger = logging.getLogger(__name__)


def check_name(attack: str) -> None:
    name, _ = split_options(attack)
    if names_python_file(name):
        if not local_path(name):
            raise InputError(f"--attacks: the file of {name} does not exist.")
    elif name not in RECIPES | ATTACK_RECIPE_NAMES:
        close = difflib.get_close_matches(name, RECIPES | ATTACK_RECIPE_NAMES, n=1)
        hint = f"Did you mean {close[0]}?" if close else "See `textattack list attack-recipes`."
        raise InputError(f"There is no attack {name!r}. {hint}")


def build_attack(
    attack: str,
    settings: BenchmarkSettings,
    victim: MeteredVictim,
    gates: Gates,
    *,
    labels_only: bool,
    recipe_defaults: Mapping[str, Mapping[str, Any]],
) -> components.CheckedAttack:
    name, options = split_options(attack)
    builder = _builder(name)
    parameters = inspect.signature(builder).parameters
    shared = {key: getattr(settings, key) for key in ("surrogates", "policy", "synonyms")}
    defaults: dict[str, Any] = {k: v for k, v in shared.items() if v and k in parameters}
    if options.get("preset") != "paper":
        defaults = {**recipe_defaults.get(name, {}), **defaults}
    if "shared" in parameters:  # one of this package's recipes
        defaults["protect"] = settings.protect or None
        own_gates = {k: v for k, v in options.items() if k not in {*parameters, "protect", "seed"}}
        if not own_gates:
            defaults["gates"] = gates
        elif gate_settings(**own_gates) != gates.settings:
            logger.warning("%s: its own gate options apply on top of the run's gates.", attack)
    options = defaults | options
    if "shared" in parameters and (given := options.get("surrogates")):
        reading = settings.text_columns, settings.label_column, settings.label_map
        options["surrogates"] = [
            SurrogateSpec(source, None, None, *reading) if names_data_file(source) else source
            for source in (given if isinstance(given, list | tuple) else [given])
        ]
    built = builder(victim, **options)
    if not isinstance(built, Attack):
        raise InputError(f"{name} returned a {type(built).__name__}, not an Attack.")

    goal = built.goal_function
    if not isinstance(goal, UntargetedClassification):
        raise InputError(
            f"Its goal is {type(goal).__name__}; only untargeted classification compares."
        )
    if not isinstance(goal, components.VictimGoal) or goal.model is not victim:
        goal = components.VictimGoal(victim)
    goal.query_budget = settings.query_budget
    if isinstance(goal, components.SurrogateEnsembleGoal):
        goal.load_surrogates(victim.classes or ())
    constraints = built.constraints + built.pre_transformation_constraints
    if not any(getattr(constraint, "gates", None) is gates for constraint in constraints):
        constraints.append(components.SharedConstraints(gates))
    if "shared" not in parameters:
        constraints.append(components.ColumnModification(settings.protect or None))
        constraints.append(components.VictimWindowModification(victim))
    seed = options.get("seed", settings.seed)
    checked = components.CheckedAttack(
        goal, constraints, built.transformation, built.search_method, seed=seed
    )
    if labels_only:
        checked.require_no_scores()
    return checked


def surrogate_names(attack: components.CheckedAttack, classes: tuple[str, ...]) -> list[str] | None:
    load = getattr(attack.goal_function, "load_surrogates", None)
    return [surrogate.name for surrogate in load(classes)] if load else None


def load_unseen_models(
    settings: BenchmarkSettings,
    attacks: Mapping[str, components.CheckedAttack],
    classes: tuple[str, ...],
) -> list[Surrogate]:
    seen = {name for attack in attacks.values() for name in surrogate_names(attack, classes) or ()}
    models = []
    for name in settings.transfer_to:
        if name in seen or same_model(name, str(settings.victim)):
            raise InputError(
                f"--transfer-to takes unseen models, but {name} is the victim or a surrogate."
            )
        if (model := load_surrogate(SurrogateSpec(name), classes, "--transfer-to")) is None:
            raise InputError(
                f"--transfer-to {name} lacks some of the classes {', '.join(classes)}."
            )
        models.append(model)
    return models


def _builder(name: str) -> Callable[..., Any]:
    if names_python_file(name):
        return load_from_python_file(name, "attack", "--attacks")
    recipe: Any = (
        getattr(recipes, RECIPES[name])
        if name in RECIPES
        else pydoc.locate(ATTACK_RECIPE_NAMES[name])
    )
    return recipe.build

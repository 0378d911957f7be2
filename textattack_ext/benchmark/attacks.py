"""Any recipe or attack file, built on the run's victim, constraints and budget."""

import difflib
import inspect
import logging
import pydoc
from collections.abc import Callable, Sequence
from typing import Any

import nltk
from textattack import Attack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.constraints.grammaticality import PartOfSpeech
from textattack.goal_functions import UntargetedClassification

from textattack_ext import components, recipes
from textattack_ext.benchmark.names import split_options
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.components import CheckedAttack, Victim
from textattack_ext.components.queries import gives_labels_only
from textattack_ext.config import GATE_OPTIONS, gate_settings
from textattack_ext.errors import InputError
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.results.kinds import NOISE, kind_of
from textattack_ext.validity import Gates
from textattack_ext.victims.loading import load_from_python_file, local_path, names_python_file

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


def needs_gates(attack: str) -> bool:
    return kind_of(attack) != NOISE


def build_attack(
    attack: str, settings: BenchmarkSettings, victim: Victim, gates: Gates | None
) -> CheckedAttack:
    """`gates` is None for a run in which no attack needs them."""
    name, options = split_options(attack)
    builder = _builder(name)
    has_own_bound = builder == recipes.SurfaceNoise.build
    gates = None if has_own_bound else gates or Gates.load(settings.gates)
    parameters = inspect.signature(builder).parameters
    shared = {key: getattr(settings, key) for key in ("surrogates", "policy", "synonyms")}
    defaults: dict[str, Any] = {k: v for k, v in shared.items() if v and k in parameters}
    protect = settings.protect or None
    if is_ours := "shared" in parameters:
        defaults["protect"] = protect
    if is_ours and gates:
        gate_options = {key: options[key] for key in options.keys() & GATE_OPTIONS}
        if not gate_options:
            defaults["gates"] = gates
        elif "preset" not in options:
            defaults["constraints"] = gates.settings.constraints
        if gate_options and gate_settings(**gate_options) != gates.settings:
            logger.warning(
                "%s: its gate options apply on top of the run's --constraints %s.",
                attack,
                gates.settings.constraints,
            )
    built = builder(victim, **defaults | options)
    if not isinstance(built, Attack):
        raise InputError(f"{name} returned a {type(built).__name__}, not an Attack.")
    if not isinstance(goal := built.goal_function, UntargetedClassification):
        raise InputError(
            f"Its goal is {type(goal).__name__}; only untargeted classification compares."
        )
    if not (is_ours and isinstance(built, CheckedAttack) and goal.model is victim):
        built = _adopted(built, victim, protect)

    if gates and not any(getattr(c, "gates", None) is gates for c in built.constraints):
        built.constraints.append(components.SharedConstraints(gates))
    components.keep_words(built, settings.keep_words)
    built.seed = options.get("seed", settings.seed)
    built.goal_function.query_budget = settings.query_budget
    if (direction := (settings.source_class, settings.target_class)) != (None, None):
        built.goal_function.direct(*direction)
    if gives_labels_only(built.goal_function):
        built.require_no_scores()
    return built


def surrogate_names(attack: CheckedAttack) -> list[str] | None:
    """None for an attack that takes no surrogates."""
    surrogates = getattr(attack.goal_function, "surrogates", None)
    return None if surrogates is None else [surrogate.name for surrogate in surrogates]


def _adopted(attack: Attack, victim: Victim, protect: Sequence[str] | None) -> CheckedAttack:
    """A stock recipe or attack file, under this package's goal, counter and last check."""
    _require_nltk_data(attack)
    goal = attack.goal_function
    if not isinstance(goal, components.VictimGoal) or goal.model is not victim:
        goal = components.VictimGoal(victim)
    constraints = attack.constraints + attack.pre_transformation_constraints
    constraints += [
        components.ColumnModification(protect),
        components.VictimWindowModification(victim),
    ]
    return CheckedAttack(goal, constraints, attack.transformation, attack.search_method)


def _require_nltk_data(attack: Attack) -> None:
    """The stock constraint looks for its tagger only at the first candidate."""
    for constraint in attack.constraints:
        if isinstance(constraint, PartOfSpeech) and constraint.tagger_type == "nltk":
            try:
                nltk.pos_tag(["word"], tagset=constraint.tagset, lang=constraint.language_nltk)
            except LookupError as error:
                raise InputError(
                    "It needs NLTK's tagger. Run `python -m nltk.downloader "
                    "averaged_perceptron_tagger_eng universal_tagset`, or use shared-textfooler "
                    "or shared-bae, which need none."
                ) from error


def _builder(name: str) -> Callable[..., Any]:
    if names_python_file(name):
        return load_from_python_file(name, "attack", "--attacks")
    recipe: Any = (
        getattr(recipes, RECIPES[name])
        if name in RECIPES
        else pydoc.locate(ATTACK_RECIPE_NAMES[name])
    )
    return recipe.build

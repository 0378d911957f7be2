"""Recipe names for TextAttack's command line."""

import argparse
import functools
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textattack_ext.errors import InputError

BASELINES = {
    "shared-textfooler": "SharedTextFooler",
    "shared-bae": "SharedBAE",
    "shared-iga": "SharedIGA",
    "shared-lm-beam-small": "SharedLMBeamSmall",
    "shared-lm-beam": "SharedLMBeam",
    "shared-lm-beam-large": "SharedLMBeamLarge",
    "shared-lm-genetic": "SharedLMGenetic",
    "shared-lm-edit-beam": "SharedLMEditBeam",
    "shared-embedding-beam": "SharedEmbeddingBeam",
}
RECIPES = {"xai-greybox": "XaiGreybox", "rl-paraphrase": "RlParaphrase", **BASELINES}


class _LazyRecipes:
    """Importing the recipes now would be circular when one of them is importing TextAttack."""

    def __getattr__(self, name: str) -> Any:
        if name not in RECIPES.values():
            raise AttributeError(name)
        return getattr(importlib.import_module("textattack_ext.recipes"), name)


class _NamesWithOptions(list[str]):
    """Choices for argparse that accept `name^options`, which TextAttack itself parses."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).partition("^")[0])


def add_recipes() -> None:
    import textattack
    from textattack import attack_args

    if hasattr(textattack.attack_recipes, "ext"):
        return
    textattack.attack_recipes.ext = _LazyRecipes()
    # TextAttack evaluates these values, and other modules hold this very dict.
    attack_args.ATTACK_RECIPE_NAMES.update(
        {name: f"textattack.attack_recipes.ext.{recipe}" for name, recipe in RECIPES.items()}
    )
    _accept_options(attack_args._CommandLineAttackArgs)
    _wrap_attack_command(textattack)


@contextmanager
def stock_device(name: str | None) -> Iterator[None]:
    """Within this block TextAttack's own components use the named device. None changes nothing."""
    from textattack.shared import utils

    before, utils.device = utils.device, name or utils.device
    try:
        yield
    finally:
        utils.device = before


def _accept_options(arguments: Any) -> None:
    add_parser_args = arguments._add_parser_args

    def add_with_options(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
        parser = add_parser_args(parser)
        action = parser._option_string_actions["--recipe"]
        action.choices = _NamesWithOptions(action.choices or ())
        return parser

    arguments._add_parser_args = staticmethod(add_with_options)


def _wrap_attack_command(textattack: Any) -> None:
    command = importlib.import_module("textattack.commands.attack_command").AttackCommand
    stock_run = command.run

    @functools.wraps(stock_run)
    def run(self: Any, args: argparse.Namespace) -> None:
        try:
            if args.interactive and str(args.attack_recipe).partition("^")[0] in RECIPES:
                # The stock command demands a data set here, and never reads it.
                settings = textattack.CommandLineAttackArgs(**vars(args))
                victim = textattack.ModelArgs._create_model_from_args(settings)
                attack = settings._create_attack_from_args(settings, victim)
                textattack.Attacker.attack_interactive(attack)
            else:
                stock_run(self, args)
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2)

    command.run = run

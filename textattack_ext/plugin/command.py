"""What the stock `textattack` command gains: `^options`, a direction, augmenters, short errors."""

import argparse
import functools
import importlib
import sys
from collections.abc import Callable, Collection
from typing import Any

from textattack_ext.errors import InputError

_DIRECTION = {
    "source_class": "Attack only the examples of this class, given by name or index.",
    "target_class": "Count a success only if the model's answer becomes this class.",
}
_FLAGS = _DIRECTION | {"keep_words": "Terms that the attack may not change, separated by commas."}


class _NamesWithOptions(list[str]):
    """Choices for argparse that accept `name^options`, which TextAttack itself parses."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).partition("^")[0])


def extend(augmenters: Collection[str]) -> None:
    from textattack import AugmenterArgs, Trainer
    from textattack.attack_args import _CommandLineAttackArgs as arguments
    from textattack.commands.attack_command import AttackCommand
    from textattack.commands.augment_command import AugmentCommand
    from textattack.commands.train_model_command import TrainModelCommand

    arguments._add_parser_args = staticmethod(_with_options(arguments._add_parser_args, _FLAGS))
    AttackCommand.run = _with_short_errors(_attack)
    AugmenterArgs._add_parser_args = staticmethod(_with_options(AugmenterArgs._add_parser_args, {}))
    AugmentCommand.run = _with_short_errors(_with_augmenters(AugmentCommand.run, augmenters))
    TrainModelCommand.run = _with_short_errors(TrainModelCommand.run)
    Trainer.__init__ = _knowing_our_victim(Trainer.__init__)


def _with_options(add_parser_args: Callable[..., Any], flags: dict[str, str]) -> Callable[..., Any]:
    def add(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
        parser = add_parser_args(parser)
        action = parser._option_string_actions["--recipe"]
        action.choices = _NamesWithOptions(action.choices or ())
        for name, meaning in flags.items():
            # Absent unless given, since TextAttack's settings class takes no other keys.
            flag = "--" + name.replace("_", "-")
            metavar = name.rpartition("_")[2].upper()
            parser.add_argument(flag, metavar=metavar, default=argparse.SUPPRESS, help=meaning)
        return parser

    return add


def _attack(_: Any, args: argparse.Namespace) -> None:
    """As the stock command, which also demands a data set for `--interactive` and ignores it."""
    from textattack import Attacker, CommandLineAttackArgs
    from textattack.goal_functions import UntargetedClassification

    options = dict(vars(args))
    direction = {name: options.pop(name) for name in _DIRECTION if name in options}
    kept = options.pop("keep_words", ())
    settings = CommandLineAttackArgs(**options)
    dataset = None if settings.interactive else settings._create_dataset_from_args(settings)
    with _above("models.chat.client").sharing_clients() as chat:
        if is_chat := _above("models.chat.settings").names_chat_file(settings.model_from_file):
            model = _above("components").Victim(settings.model_from_file)
        else:
            model = settings._create_model_from_args(settings)
        attack = settings._create_attack_from_args(settings, model)
        if chat.counts and settings.parallel:
            raise InputError("One process counts and caps chat requests. Leave out --parallel.")
        # Under the stock goal, an answer that names no class would end the run.
        if direction or (is_chat and type(attack.goal_function) is UntargetedClassification):
            attack = _above("recipes.base").directed(attack, **direction)
        _above("components").keep_words(attack, kept)
        try:
            if settings.interactive:
                Attacker.attack_interactive(attack)
            else:
                Attacker(attack, dataset, settings).attack_dataset()
        finally:
            for counts in chat.counts:
                print(counts.describe())


def _above(module: str) -> Any:
    """By name, as for the recipes: these modules lie in layers above this one."""
    return importlib.import_module(f"textattack_ext.{module}")


def _with_augmenters(run: Callable[..., None], ours: Collection[str]) -> Callable[..., None]:
    def augment(self: Any, args: argparse.Namespace) -> None:
        from textattack import AugmenterArgs

        name, has_options, _ = args.recipe.partition("^")
        if name in ours:
            _above("augmentation.command").augment(AugmenterArgs(**vars(args)))
        elif has_options:
            raise InputError(f"{name} takes no ^options. Only these do: {', '.join(ours)}.")
        else:
            run(self, args)

    return augment


def _with_short_errors(run: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(run)
    def guarded(self: Any, args: argparse.Namespace) -> None:
        try:
            run(self, args)
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2)

    return guarded


def _knowing_our_victim(init: Callable[..., None]) -> Callable[..., None]:
    """The trainer takes our `Victim` round its own wrapper for another model, and warns."""

    @functools.wraps(init)
    def construct(
        self: Any,
        model_wrapper: Any,
        task_type: str = "classification",
        attack: Any = None,
        *rest: Any,
        **options: Any,
    ) -> None:
        victim = attack and attack.goal_function.model
        same = hasattr(victim, "loaded") and victim.loaded.source is model_wrapper
        init(self, model_wrapper, task_type, None if same else attack, *rest, **options)
        self.attack = attack

    return construct

"""The commands that check a new version of a model."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from textattack_ext.cli.shared import (
    EXIT_INCOMPLETE,
    EXIT_RATE_TOO_HIGH,
    MODEL_HELP,
    Answers,
    Device,
    RunFolder,
    Timeout,
    check_limit,
)


def retest(
    folder: RunFolder,
    victim: Annotated[str, Option(help=f"The new version. {MODEL_HELP}")],
    out: Annotated[Path, Option(help="A folder for the results.")],
    fail_above: Annotated[
        float | None,
        Option(help="Exit with 3 if the share that is not fixed is above this, from 0 to 1."),
    ] = None,
    classes: Annotated[str, Option(help="The new model's classes, in its order.")] = "",
    label_map: Annotated[str, Option(help="Classes that were renamed, as OLD=NEW.")] = "",
    answers: Answers = None,
    timeout: Timeout = None,
    trust_judge: Annotated[
        bool, Option(help="Leave out the successes that the run's judge speaks against.")
    ] = False,
    device: Device = None,
) -> None:
    """Send a run's successes to another version of the model, and see which are fixed."""
    check_limit(fail_above)
    from textattack_ext.benchmark import retest as run_retest
    from textattack_ext.report.checks import print_retest

    summary = run_retest(
        folder,
        victim,
        out,
        classes=classes,
        label_map=label_map,
        answers=answers,
        timeout=timeout,
        trust_judge=trust_judge,
        device=device,
    )
    print_retest(summary)
    print(f"Report: {out / 'report.html'}")
    if fail_above is not None and (rate := summary["failing_rate"] or 0) > fail_above:
        print(f"{rate:.1%} are not fixed, above the limit of {fail_above:.1%}.", file=sys.stderr)
        raise typer.Exit(EXIT_RATE_TOO_HIGH)
    if summary["errors"] or (fail_above is not None and summary["problems"]):
        raise typer.Exit(EXIT_INCOMPLETE)


def compare(
    old: Annotated[Path, Argument(help="The benchmark of the old model.")],
    new: Annotated[Path, Argument(help="The benchmark of the new model, on the same examples.")],
    out: Annotated[Path, Option(help="A folder for the results.")],
    fail_if_worse: Annotated[
        bool,
        Option(
            "--fail-if-worse",
            help="Exit with 3 if accuracy, clean or under an attack, is significantly lower.",
        ),
    ] = False,
) -> None:
    """Pair two runs over the same examples, and see whether the new model is worse."""
    from textattack_ext.benchmark import compare as run_compare
    from textattack_ext.report.checks import print_comparison

    summary = run_compare(old, new, out)
    print_comparison(summary)
    print(f"Report: {out / 'report.html'}")
    if fail_if_worse and summary["verdict"] == "worse":
        raise typer.Exit(EXIT_RATE_TOO_HIGH)
    if summary["problems"] or (fail_if_worse and summary["verdict"] == "inconclusive"):
        raise typer.Exit(EXIT_INCOMPLETE)

"""The `textattack-ext` command. Heavy imports stay inside the commands."""

import atexit
import gc
import logging
import sys

import typer

from textattack_ext.cli import checks, runs, training
from textattack_ext.cli.shared import EXIT_BAD_INPUT
from textattack_ext.errors import InputError, describe

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def commands() -> None:
    """Learn how a text classifier can be fooled."""


for command in (
    runs.benchmark,
    checks.retest,
    checks.compare,
    runs.report,
    runs.judge,
    runs.export,
    runs.sheet,
    runs.votes,
    training.fit,
    training.train,
):
    app.command()(command)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    # Searching the million objects of the imports for garbage takes seconds, also at the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    except Exception as error:
        # safetensors reports a full disk with an exception of its own.
        if not isinstance(error, OSError) and "No space left" not in str(error):
            raise
        print(f"Error: {describe(error)}. Mend that, and repeat the command.", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)

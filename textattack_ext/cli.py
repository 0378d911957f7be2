"""The `textattack-ext` command. Heavy imports stay inside the commands."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from textattack_ext.config import FitSettings
from textattack_ext.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def commands() -> None:
    """Companion commands. The attacks run from `textattack attack --recipe NAME`."""


@app.command()
def fit(
    base: Annotated[str, Option(help="Hub id or folder of the model to start from.")],
    data: Annotated[Path, Option(help="Labelled CSV, TSV, JSON Lines or Parquet file.")],
    out: Annotated[Path, Option(help="A new folder, or that of an unfinished run to resume.")],
    validation: Annotated[Path | None, Option(help="Default: a tenth of --data.")] = None,
    classes: Annotated[str | None, Option(help="Names in order, as negative,positive.")] = None,
    text_column: Annotated[
        list[str] | None, Option(help="Name or number from 1. Give it twice for a pair task.")
    ] = None,
    label_column: Annotated[str | None, Option(help="Name or number from 1.")] = None,
    adapter: Annotated[bool, Option(help="Train and save a small LoRA adapter.")] = False,
    epochs: int = FitSettings.epochs,
    learning_rate: Annotated[
        float | None, Option(help="Default: 5e-5, or 5e-4 with --adapter.")
    ] = None,
    batch_size: int = FitSettings.batch_size,
    max_length: Annotated[int, Option(help="Tokens read in training.")] = FitSettings.max_length,
    adapter_rank: int = FitSettings.adapter_rank,
    seed: int = FitSettings.seed,
) -> None:
    """Fine-tune a classifier to serve as a victim, a surrogate or a gate."""
    settings = FitSettings(
        adapter=adapter,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        max_length=max_length,
        adapter_rank=adapter_rank,
        seed=seed,
    )
    from textattack_ext.training.fit import fit as fit_classifier

    result = fit_classifier(
        base,
        data,
        out,
        validation=validation,
        classes=classes.split(",") if classes else None,
        text_columns=text_column or (),
        label_column=label_column,
        settings=settings,
    )
    print(
        f"Validation accuracy {result.accuracy:.1%}, Matthews correlation "
        f"{result.matthews_correlation:.3f}, on {result.validation_examples} examples.\n"
        f"Saved to {out} with the classes {', '.join(result.classes)}."
    )


def main() -> None:
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

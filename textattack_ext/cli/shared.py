"""The exit codes and options that several commands have."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from textattack_ext.errors import InputError
from textattack_ext.options import DEFAULT_TIMEOUT

EXIT_INCOMPLETE, EXIT_BAD_INPUT, EXIT_RATE_TOO_HIGH = 1, 2, 3
MODEL_HELP = "Hub id, model folder, scikit-learn file, file.py:name or chat.toml."
JUDGE_HELP = "An independent model to check the labels of successes, or a chat.toml to grade them."
DATA_HELP = "A labelled CSV, TSV, Excel, JSON or Parquet file"

RunFolder = Annotated[Path, typer.Argument(help="The --out folder of a benchmark.")]
TextColumns = Annotated[
    list[str] | None, Option("--text-column", help="Name or number from 1. Twice for a pair task.")
]
LabelColumn = Annotated[str | None, Option(help="Name or number from 1.")]
LabelMap = Annotated[str | None, Option(help="Data label to class, as 0=spam,1=ham.")]
Encoding = Annotated[str | None, Option(help="Of the data, such as cp1252. Default: detected.")]
Answers = Annotated[
    str | None,
    Option(help="What the victim returns: probabilities, logits, labels or tags (multi-label)."),
]
Timeout = Annotated[
    float | None,
    Option(help=f"Seconds for one call to the victim, or 0. Default: {DEFAULT_TIMEOUT:g}."),
]
Constraints = Annotated[
    str | None, Option(help="default, or paper for the five gates without the meaning gate.")
]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N. Default: a GPU if there is one.")]


def check_limit(limit: object) -> None:
    if limit is not None and not (isinstance(limit, int | float) and 0 <= limit <= 1):
        raise InputError(f"--fail-above is a rate from 0 to 1, not {limit!r}.")

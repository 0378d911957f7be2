"""The commands that make a run, and those that read or grade one."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from textattack_ext.cli.shared import (
    DATA_HELP,
    EXIT_INCOMPLETE,
    EXIT_RATE_TOO_HIGH,
    JUDGE_HELP,
    MODEL_HELP,
    Answers,
    Constraints,
    Device,
    Encoding,
    LabelColumn,
    LabelMap,
    RunFolder,
    TextColumns,
    Timeout,
    check_limit,
)
from textattack_ext.config import DEFAULT_JUDGE
from textattack_ext.errors import InputError


def benchmark(
    context: typer.Context,
    victim: Annotated[str | None, Option(help=MODEL_HELP)] = None,
    data: Annotated[str | None, Option(help=f"{DATA_HELP}, or a hub data set.")] = None,
    out: Annotated[Path | None, Option(help="A new folder, or that of a run to resume.")] = None,
    attacks: Annotated[
        str | None,
        Option(
            help="Recipes or attack files, as A,B. "
            "Default: xai-greybox, rl-paraphrase, stock-phrases and surface-noise."
        ),
    ] = None,
    num_examples: Annotated[int | None, Option(help="Default: 100. Use -1 for all.")] = None,
    query_budget: Annotated[
        int | None, Option(help="Victim queries for each example. Default: 100.")
    ] = None,
    seed: Annotated[int | None, Option(help="For the sample and the attacks. Default: 0.")] = None,
    surrogates: Annotated[
        str | None, Option(help="Models or a labelled file to guide our attacks, as M,M.")
    ] = None,
    judge: Annotated[str | None, Option(help=f"{JUDGE_HELP} Default: none.")] = None,
    policy: Annotated[str | None, Option(help="Model or chat.toml for rl-paraphrase.")] = None,
    synonyms: Annotated[str | None, Option(help="Neighbour table or vector file.")] = None,
    transfer_to: Annotated[str | None, Option(help="Unseen models to try successes on.")] = None,
    classes: Annotated[str | None, Option(help="The victim's classes, in its order.")] = None,
    source_class: Annotated[str | None, Option(help="Attack only examples of this class.")] = None,
    target_class: Annotated[str | None, Option(help="Count only a change to this class.")] = None,
    answers: Answers = None,
    timeout: Timeout = None,
    label_map: LabelMap = None,
    text_columns: TextColumns = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    protect: Annotated[
        str | None, Option(help="Column of a pair to keep, or none. Default: the first.")
    ] = None,
    keep_words: Annotated[
        str | None, Option(help="Your own terms, which no attack may change, as WORD,PHRASE.")
    ] = None,
    constraints: Constraints = None,
    similarity_model: Annotated[str | None, Option(help="Encoder for the similarity gate.")] = None,
    fail_above: Annotated[
        float | None, Option(help="Exit with 3 if the headline rate is above this, from 0 to 1.")
    ] = None,
    device: Device = None,
    in_flight: Annotated[
        int | None, Option(help="Examples that share batches. Default: by device and victim.")
    ] = None,
    workers: Annotated[
        int | None, Option(help="Processes to attack in, on Ray. Default: 1.")
    ] = None,
    ray_address: Annotated[str | None, Option(help="A Ray cluster to run the workers on.")] = None,
    preset: Annotated[Path | None, Option(help="TOML file of options. Flags override it.")] = None,
) -> None:
    """Attack your model on your data, and write a report of what fools it."""
    from textattack_ext.benchmark import BenchmarkSettings
    from textattack_ext.benchmark import benchmark as run_benchmark
    from textattack_ext.benchmark.settings import read_preset
    from textattack_ext.results.summary import headline_rate, problems, rate_among_tried

    flags = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    flags.pop("preset", None)
    options = (read_preset(preset) if preset else {}) | flags
    out, limit = options.pop("out", None), options.pop("fail_above", None)
    if encoder := options.pop("similarity_model", None):
        options["gates"] = options.get("gates", {}) | {"similarity_model": encoder}
    settings = BenchmarkSettings.from_options(options)
    if not out:
        raise InputError("Pass --out, a folder for the results.")
    check_limit(limit)

    summary = run_benchmark(settings, out)
    _show(summary, Path(out))
    if problems(summary):
        raise typer.Exit(EXIT_INCOMPLETE)
    if limit is not None and (rate := headline_rate(summary) or 0) > limit:
        print(f"The success rate of {rate:.1%} is above the limit of {limit:.1%}.", file=sys.stderr)
        raise typer.Exit(EXIT_RATE_TOO_HIGH)
    if limit is not None and (rate := rate_among_tried(summary) or 0) > limit:
        print(
            f"Only the untried examples keep the rate within the limit of {limit:.1%}: "
            f"{rate:.1%} of the others were fooled. Raise --query-budget, or add attacks.",
            file=sys.stderr,
        )
        raise typer.Exit(EXIT_INCOMPLETE)


def report(folder: RunFolder) -> None:
    """Write a run's summary and report again, also for an unfinished run."""
    from textattack_ext.report import report as write_report

    _show(write_report(folder), folder)


def judge(
    folder: RunFolder,
    judge: Annotated[str | None, Option(help=f"{JUDGE_HELP} Default: {DEFAULT_JUDGE}.")] = None,
    device: Device = None,
) -> None:
    """Have an independent model check or grade a run's successes."""
    from textattack_ext.benchmark import judge as run_judge

    _show(summary := run_judge(folder, judge, device=device), folder)
    if any(counts["role"] == "judge" and counts["stopped"] for counts in summary["requests"]):
        raise typer.Exit(EXIT_INCOMPLETE)


def export(
    folder: RunFolder,
    out: Annotated[Path, Option(help="A .csv, .jsonl or .parquet file.")],
    overwrite: Annotated[bool, Option(help="Replace the file if it exists.")] = False,
    keep_changed: Annotated[
        bool,
        Option(
            help="Also write those that were not graded valid, or whose label the judge saw change."
        ),
    ] = False,
) -> None:
    """Write a run's successes, with their true labels, for retraining."""
    from textattack_ext.report import export as write_export

    written = write_export(folder, out, overwrite=overwrite, keep_changed=keep_changed)
    print(f"Wrote {written} examples to {out}.")


def _show(summary: dict[str, Any], folder: Path) -> None:
    from textattack_ext.report.terminal import print_summary
    from textattack_ext.results.summary import problems

    print_summary(summary)
    print(f"Report: {folder / 'report.html'}")
    for problem in problems(summary):
        print(problem, file=sys.stderr)


def sheet(
    folder: RunFolder,
    out: Annotated[Path, Option(help="A .csv file.")],
    seed: Annotated[int, Option(help="For the order of the rows.")] = 0,
    overwrite: Annotated[bool, Option(help="Replace the file if it exists.")] = False,
) -> None:
    """Write a run's successes as a blind, shuffled sheet for people to grade."""
    from textattack_ext.analysis import write_sheet

    print(f"Wrote {write_sheet(folder, out, seed=seed, overwrite=overwrite)} pairs to {out}.")


def votes(
    folder: RunFolder,
    sheets: Annotated[list[Path], typer.Argument(help="Filled sheets, one from each person.")],
) -> None:
    """Store the grades of filled sheets with the run, and show its valid rate."""
    from textattack_ext.analysis import format_votes, read_votes

    print(format_votes(read_votes(folder, sheets)))

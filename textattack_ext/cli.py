"""The `textattack-ext` command. Heavy imports stay inside the commands."""

import logging
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from textattack_ext.config import DEFAULT_JUDGE, FitSettings
from textattack_ext.errors import InputError, describe
from textattack_ext.options import DEFAULT_TIMEOUT, as_label_map, as_names, as_settings

EXIT_INCOMPLETE, EXIT_BAD_INPUT, EXIT_RATE_TOO_HIGH = 1, 2, 3
MODEL_HELP = "Hub id, model folder, scikit-learn file or file.py:name."
JUDGE_HELP = "A model that took no part in the run, to check the labels of successes."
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

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def commands() -> None:
    """Learn how a text classifier can be fooled."""


@app.command()
def benchmark(
    context: typer.Context,
    victim: Annotated[str | None, Option(help=MODEL_HELP)] = None,
    data: Annotated[str | None, Option(help=f"{DATA_HELP}, or a hub data set.")] = None,
    out: Annotated[Path | None, Option(help="A new folder, or that of a run to resume.")] = None,
    attacks: Annotated[
        str | None,
        Option(
            help="Recipes or attack files, as A,B. "
            "Default: xai-greybox, rl-paraphrase, stock-phrases and shared-bae."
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
    policy: Annotated[str | None, Option(help="Model for rl-paraphrase.")] = None,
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
    constraints: Constraints = None,
    similarity_model: Annotated[str | None, Option(help="Encoder for the similarity gate.")] = None,
    fail_above: Annotated[
        float | None, Option(help="Exit with 3 if the headline rate is above this, from 0 to 1.")
    ] = None,
    device: Device = None,
    in_flight: Annotated[
        int | None, Option(help="Examples that share batches. Default: 32 on a GPU, else 1.")
    ] = None,
    workers: Annotated[
        int | None, Option(help="Processes to attack in, on Ray. Default: 1.")
    ] = None,
    ray_address: Annotated[str | None, Option(help="A Ray cluster to run the workers on.")] = None,
    preset: Annotated[Path | None, Option(help="TOML file of options. Flags override it.")] = None,
) -> None:
    """Compare attacks on your model and data, and write a report."""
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
    if limit is not None and not (isinstance(limit, int | float) and 0 <= limit <= 1):
        raise InputError(f"--fail-above is a rate from 0 to 1, not {limit!r}.")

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


@app.command()
def report(folder: RunFolder) -> None:
    """Write a run's summary and report again, also for an unfinished run."""
    from textattack_ext.report import report as write_report

    _show(write_report(folder), folder)


@app.command("judge")
def judge_folder(
    folder: RunFolder,
    judge: Annotated[str | None, Option(help=f"{JUDGE_HELP} Default: {DEFAULT_JUDGE}.")] = None,
    device: Device = None,
) -> None:
    """Have an independent model check the labels of a run's successes."""
    from textattack_ext.benchmark import judge as run_judge

    _show(run_judge(folder, judge, device=device), folder)


@app.command()
def export(
    folder: RunFolder,
    out: Annotated[Path, Option(help="A .csv, .jsonl or .parquet file.")],
    overwrite: Annotated[bool, Option(help="Replace the file if it exists.")] = False,
    keep_changed: Annotated[
        bool,
        Option(
            help="Also write those that readers did not grade valid, "
            "or whose label the judge saw change."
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


@app.command()
def fit(
    base: Annotated[str, Option(help="Hub id or folder of the model to start from.")],
    data: Annotated[Path, Option(help=f"{DATA_HELP}.")],
    out: Annotated[Path, Option(help="A new folder, or that of an unfinished run to resume.")],
    validation: Annotated[Path | None, Option(help="Default: a tenth of --data.")] = None,
    classes: Annotated[str | None, Option(help="Names in order, as negative,positive.")] = None,
    label_map: LabelMap = None,
    text_columns: TextColumns = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    adapter: Annotated[bool, Option(help="Train and save a small LoRA adapter.")] = False,
    epochs: int = FitSettings.epochs,
    learning_rate: Annotated[
        float | None, Option(help="Default: 5e-5, or 5e-4 with --adapter.")
    ] = None,
    batch_size: int = FitSettings.batch_size,
    max_length: Annotated[int, Option(help="Tokens read in training.")] = FitSettings.max_length,
    adapter_rank: int = FitSettings.adapter_rank,
    seed: int = FitSettings.seed,
    device: Device = None,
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
        label_map=as_label_map(label_map or ""),
        text_columns=text_columns or (),
        label_column=label_column,
        encoding=encoding,
        settings=settings,
        device=device,
    )
    print(
        f"Validation accuracy {result.accuracy:.1%}, Matthews correlation "
        f"{result.matthews_correlation:.3f}, on {result.validation_examples} examples.\n"
        f"Saved to {out} with the classes {', '.join(result.classes)}."
    )


@app.command()
def train(
    data: Annotated[str, Option(help="Labelled training texts, as for benchmark.")],
    out: Annotated[Path, Option(help="A new folder, or that of an unfinished run to resume.")],
    victim: Annotated[str | None, Option(help=MODEL_HELP)] = None,
    surrogates: Annotated[
        str, Option(help="Models to train against too, or alone, as M,M or default.")
    ] = "",
    validation: Annotated[str | None, Option(help="Default: held out from --data.")] = None,
    preset: Annotated[str, Option(help="default, or paper.")] = "default",
    policy: Annotated[
        str | None, Option(help="Model to start from. Default: the bundled policy.")
    ] = None,
    pairs: Annotated[
        list[Path] | None, Option(help="A benchmark's folder, or a source,target file, to imitate.")
    ] = None,
    minutes: Annotated[float | None, Option(help="Time limit. Default: 55.")] = None,
    max_victim_queries: Annotated[int | None, Option(help="Default: no cap.")] = None,
    estimator: Annotated[str | None, Option(help="reinforce, clipped or rloo.")] = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", help="Any setting of docs/train.md, as steps=400.")
    ] = None,
    classes: Annotated[str, Option(help="The victim's classes, in its order.")] = "",
    answers: Answers = None,
    timeout: Timeout = None,
    label_map: LabelMap = None,
    text_columns: TextColumns = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    constraints: Constraints = None,
    device: Device = None,
) -> None:
    """Fine-tune the policy of rl-paraphrase against your model."""
    from textattack_ext.training.settings import train_settings

    flags = {
        "policy": policy,
        "minutes": minutes,
        "max_victim_queries": max_victim_queries,
        "estimator": estimator,
        "seed": seed,
        "constraints": constraints,
    }
    flags = {name: value for name, value in flags.items() if value is not None}
    settings = train_settings(preset, **as_settings(changes or ()) | flags)
    from textattack_ext.training.train import train as train_policy

    result = train_policy(
        victim,
        data,
        out,
        surrogates=as_names("surrogates", surrogates),
        validation=validation,
        pairs=pairs or (),
        classes=as_names("classes", classes),
        label_map=as_label_map(label_map or ""),
        text_columns=text_columns or (),
        label_column=label_column,
        encoding=encoding,
        answers=answers,
        timeout=timeout,
        settings=settings,
        device=device,
    )
    if os.environ.get("RANK", "0") == "0":  # once, under `accelerate launch`
        print(f"{result.describe()}\nSaved to {out}. Attack with --policy {out}.")


@app.command()
def sheet(
    folder: RunFolder,
    out: Annotated[Path, Option(help="A .csv file.")],
    seed: Annotated[int, Option(help="For the order of the rows.")] = 0,
    overwrite: Annotated[bool, Option(help="Replace the file if it exists.")] = False,
) -> None:
    """Write a run's successes as a blind, shuffled sheet for people to grade."""
    from textattack_ext.analysis import write_sheet

    print(f"Wrote {write_sheet(folder, out, seed=seed, overwrite=overwrite)} pairs to {out}.")


@app.command()
def votes(
    folder: RunFolder,
    sheets: Annotated[list[Path], typer.Argument(help="Filled sheets, one from each person.")],
) -> None:
    """Store the grades of filled sheets with the run, and show its valid rate."""
    from textattack_ext.analysis import format_votes, read_votes

    print(format_votes(read_votes(folder, sheets)))


def main() -> None:
    logging.basicConfig(format="%(message)s")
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

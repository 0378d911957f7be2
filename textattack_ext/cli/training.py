"""The commands that train a model."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from textattack_ext.cli.shared import (
    DATA_HELP,
    MODEL_HELP,
    Answers,
    Constraints,
    Device,
    Encoding,
    LabelColumn,
    LabelMap,
    TextColumns,
    Timeout,
)
from textattack_ext.config import FitSettings
from textattack_ext.options import as_label_map, as_names, as_settings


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

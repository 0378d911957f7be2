"""From finding to fix: fit, attack training text, export, fit again, attack fresh test text.

    python examples/retrain_loop.py train.csv test.csv --classes negative,positive

Every step resumes, and is skipped once done.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.config import FitSettings
from textattack_ext.data import read_examples
from textattack_ext.report import export
from textattack_ext.report.wording import headline, interval, percent
from textattack_ext.results.summary import Summary
from textattack_ext.training.fit import fit

# A few hundred finds would be lost among thousands of clean rows.
COPIES_OF_A_FIND = 3


def main(
    train: Path,
    test: Path,
    classes: Sequence[str],
    *,
    base: str = "distilbert/distilbert-base-uncased",
    out: Path = Path("runs/retrain"),
    attacked: int = 300,
    tested: int = 100,
    budget: int = 10,
    learning_rate: float | None = None,
    judge: str | None = None,
) -> dict[str, Summary]:
    def fitted(name: str, data: Path) -> Path:
        if not (out / name / "textattack_ext.json").exists():
            settings = FitSettings(epochs=1, learning_rate=learning_rate)
            fit(base, data, out / name, classes=classes, settings=settings)
        return out / name

    def attack(victim: Path, data: Path, examples: int, name: str) -> Summary:
        settings = BenchmarkSettings(
            victim=victim,
            data=data,
            attacks=["xai-greybox", "stock-phrases"],
            num_examples=examples,
            query_budget=budget,
            surrogates=[str(train)],
            judge=judge,
        )
        return benchmark(settings, out / name)

    first = fitted("first-model", train)
    attack(first, train, attacked, "training-split")
    export(out / "training-split", out / "found.jsonl", overwrite=True)
    second = fitted("second-model", combined(train, out / "found.jsonl", classes))

    # The attack searches afresh against each model; replaying old finds would flatter the second.
    summaries = {
        name: attack(model, test, tested, name)
        for name, model in (("before", first), ("after", second))
    }
    for name, summary in summaries.items():
        print(f"{name}: {describe(summary)}")
    return summaries


def combined(train: Path, found: Path, classes: Sequence[str]) -> Path:
    examples = read_examples(train, classes=classes).examples
    if not found.read_bytes():
        raise SystemExit("The attack found nothing to train on. Attack more examples.")
    finds = read_examples(found, classes=classes).examples
    rows = [(e.text, classes[e.label]) for e in examples + finds * COPIES_OF_A_FIND]
    path = found.with_name("combined.jsonl")
    pd.DataFrame(rows, columns=["text", "label"]).to_json(path, orient="records", lines=True)
    return path


def describe(summary: Summary) -> str:
    clean = summary["clean_accuracy"]
    accuracy = f"clean accuracy {percent(clean['rate'])} ({interval(clean['interval'])})"
    return f"{accuracy}. {headline(summary)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--classes", type=lambda names: names.split(","), required=True)
    parser.add_argument("--base", help="The model that `fit` starts from.")
    parser.add_argument("--out", type=Path)
    parser.add_argument("--attacked", type=int, help="Training examples to attack.")
    parser.add_argument("--tested", type=int, help="Test examples to attack.")
    parser.add_argument("--budget", type=int)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--judge", help="A model to check the labels of the finds.")
    main(**vars(parser.parse_args()))

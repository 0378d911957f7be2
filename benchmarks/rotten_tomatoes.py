"""Write part of docs/results.md: word swaps against a DistilBERT fitted on Rotten Tomatoes.

    python benchmarks/rotten_tomatoes.py DATA

DATA holds rotten_tomatoes/{train,validation,test}.csv and
counter_fitted/counterfitted_neighbors.json. Every step resumes, and is skipped once done.
"""

import argparse
from pathlib import Path

import transformers
from results_page import write_section

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.config import FitSettings
from textattack_ext.report.wording import interval, number, percent
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.summary import Summary
from textattack_ext.training.fit import fit

# Folder, attacks, examples and victim budget.
RUNS = (
    ("budget-48", "xai-greybox,shared-bae,shared-textfooler", 100, 48),
    ("budget-10", "xai-greybox,shared-bae,shared-textfooler", 100, 10),
    ("budget-200", "shared-iga", 20, 200),
)
EXAMPLES_SHOWN = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/rotten-tomatoes"))
    arguments = parser.parse_args()
    data, victim = arguments.data / "rotten_tomatoes", arguments.work / "victim"

    if not (victim / "textattack_ext.json").exists():
        fit(
            "distilbert/distilbert-base-uncased",
            data / "train.csv",
            victim,
            validation=data / "validation.csv",
            classes=["negative", "positive"],
            settings=FitSettings(epochs=1),
        )
    runs = {}
    for name, attacks, examples, budget in RUNS:
        settings = BenchmarkSettings(
            victim=victim,
            data=data / "test.csv",
            attacks=attacks,
            num_examples=examples,
            query_budget=budget,
            synonyms=arguments.data / "counter_fitted/counterfitted_neighbors.json",
        )
        runs[arguments.work / name] = benchmark(settings, arguments.work / name)

    write_section("rotten_tomatoes.py", describe(runs, victim))


def describe(runs: dict[Path, Summary], victim: Path) -> list[str]:
    plain = transformers.pipeline("text-classification", str(victim))
    table = [
        "| Attack | Budget | Fooled | Success (95% interval) | Mean queries "
        "| Seconds | Words edited |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    shown, confirmed, total = ["| Attack | Original | Adversarial |", "|---|---|---|"], 0, 0
    for folder, summary in runs.items():
        successes = [record for record in RunFolder(folder).records() if record.succeeded]
        total += len(successes)
        confirmed += sum(
            plain(r.adversarial)[0]["label"] != summary["classes"][r.label] for r in successes
        )
        for name, row in summary["attacks"].items():
            own = [record for record in successes if record.attack == name]
            own = [] if any(line.startswith(f"| `{name}`") for line in shown) else own
            cells = [
                f"`{name}`",
                summary["settings"]["query_budget"],
                f"{row['successes']}/{row['attacked']}",
                f"{percent(row['success_rate'])} ({interval(row['success_interval'])})",
                *(
                    number(row[key])
                    for key in ("mean_queries", "mean_seconds", "mean_edit_distance")
                ),
            ]
            table.append(f"| {' | '.join(map(str, cells))} |")
            shown += [
                f"| `{name}` | {r.original} | {r.adversarial} |" for r in own[:EXAMPLES_SHOWN]
            ]

    main_run = next(iter(runs.values()))
    clean, versions = main_run["clean_accuracy"], main_run["versions"]
    tests = [
        "| First, at 48 | Second | Difference, points | Paired bootstrap p |",
        "|---|---|--:|--:|",
    ]
    for test in main_run["comparisons"]:
        low, high = (100 * bound for bound in test["interval"])
        difference = f"{100 * test['difference']:+.1f} ({low:+.1f} to {high:+.1f})"
        tests.append(
            f"| `{test['first']}` | `{test['second']}` | {difference} | {test['bootstrap_p']:.4f} |"
        )
    return [
        *table,
        "",
        f"Clean accuracy on the {clean['of']} sentences is "
        f"{percent(clean['rate'])} ({interval(clean['interval'])}).",
        f"A plain `transformers` pipeline confirms {confirmed} of the {total} successes.",
        f"Hardware: {versions['device']}; "
        f"torch {versions['torch']}, transformers {versions['transformers']}.",
        "",
        *tests,
        "",
        f"The first {EXAMPLES_SHOWN} successes of each attack, in the sample's random order:",
        "",
        *shown,
    ]


if __name__ == "__main__":
    main()

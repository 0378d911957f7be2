"""Measure valid success by a blind reading, and write that part of docs/results.md.

    python benchmarks/valid_success.py DATA

The first call makes the victims, runs the attacks, and pools their successes in the work folder's
sheet.csv. Have a reader who knows nothing else fill in its `grade` column by docs/analysis.md,
with V+ for a valid text that adds a filler or an intensifier, and call the script again. Runs
resume, and grades are kept.
"""

from pathlib import Path
from typing import Any

import pandas as pd
import sheets
import victims
import work_folder
from valid_success_page import write_pages, write_precision
from valid_success_runs import FINE_TUNED, PHRASES, RUNS, TASKS, Run

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.models.classifier import Classifier
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.records import pair_id

EXAMPLES = 150


def main() -> None:
    data = work_folder.enter(__doc__)
    for run in RUNS:
        attack(run, data)
    rows = pd.DataFrame([row for run in RUNS for row in rows_of(run)])
    stored = rows.drop(columns=["original", "rewrite", "swaps"])
    stored.to_csv(sheets.READING / "rows.csv", index=False)
    found = rows[rows.id != ""]
    grades = sheets.grades("sheet.csv", found, unlicensed=found.id[found.victim == "financial"])
    rows["grade"] = rows.id.map(grades)
    rows.loc[(rows.attack == PHRASES.attack) & (rows.grade == sheets.PADDED), "grade"] = "V"
    write_pages(rows)
    write_precision(rows)


def attack(run: Run, data: Path) -> None:
    folder = RunFolder(run.folder)
    if sum(record.outcome != "error" for record in folder.records()) < EXAMPLES:
        if run == FINE_TUNED:
            victims.financial_policy(data)
        settings = BenchmarkSettings(
            **victim_options(run, data),
            data=f"data/{TASKS[run.victim]}/test.csv",
            attacks=[run.attack],
            constraints=run.constraints,
            num_examples=EXAMPLES,
            query_budget=run.budget,
            synonyms="data/counter_fitted/counterfitted_neighbors.json",
        )
        benchmark(settings, folder.path)


def victim_options(run: Run, data: Path) -> dict[str, Any]:
    if run.victim != "hardened-labels":
        return {"victim": getattr(victims, run.victim)(data)}
    model = Classifier.load(victims.hardened(data))
    return {
        "victim": lambda texts: [model.classes[index] for index in model(texts).argmax(axis=1)],
        "classes": model.classes,
    }


def rows_of(run: Run) -> list[dict[str, object]]:
    """By example, so that the page's random draws do not depend on which one finished first."""
    return [
        run._asdict()
        | {
            "example": record.example_id,
            "outcome": record.outcome,
            "untried": record.untried,
            "queries": record.victim_queries,
            "id": pair_id(record) if record.succeeded else "",
            "original": record.original,
            "rewrite": record.adversarial,
            "swaps": record.swaps,
        }
        for record in sorted(RunFolder(run.folder).records(), key=lambda r: r.example_id)
    ]


if __name__ == "__main__":
    main()

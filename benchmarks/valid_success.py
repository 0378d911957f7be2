"""Measure valid success by a blind reading, and write that part of docs/results.md.

    python benchmarks/valid_success.py DATA

The first call makes the victims, runs the attacks, and pools their successes in
benchmarks/reading/sheet.csv. Have a reader who knows nothing else fill in its `grade` column by
docs/analysis.md, and call the script again. Runs resume, and grades are kept.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import victims
import work_folder
from results_page import ROOT, write_section
from valid_success_page import describe, write_precision

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.records import pair_id

READING = ROOT / "benchmarks" / "reading"
EXAMPLES = 150


class Run(NamedTuple):
    victim: str
    budget: int
    constraints: str
    attack: str

    @property
    def folder(self) -> Path:
        return Path("-".join(map(str, self)))


RUNS = (
    Run("hardened", 48, "paper", "shared-textfooler"),
    Run("hardened", 48, "paper", "shared-bae"),
    Run("hardened", 48, "default", "shared-textfooler"),
    Run("hardened", 48, "default", "shared-bae"),
    Run("hardened", 48, "default", "xai-greybox"),
    Run("plain", 10, "default", "stock-phrases"),
)


def main() -> None:
    data = work_folder.enter(__doc__)
    for run in RUNS:
        attack(run, data)
    rows = pd.DataFrame([row for run in RUNS for row in rows_of(run)])
    rows.drop(columns=["original", "rewrite"]).to_csv(READING / "rows.csv", index=False)
    sheet = update_sheet(rows)
    if ungraded := (sheet.grade == "").sum():
        sys.exit(f"{ungraded} rewrites in {READING / 'sheet.csv'} wait for a grade.")
    if unknown := set(sheet.grade) - set("FCAV"):
        sys.exit(f"{min(unknown)!r} is not one of the grades F, C, A and V.")
    graded = rows.merge(sheet[["id", "grade"]], on="id", how="left")
    write_section("valid_success.py", describe(graded))
    write_precision(graded)


def attack(run: Run, data: Path) -> None:
    folder = RunFolder(run.folder)
    if sum(record.outcome != "error" for record in folder.records()) < EXAMPLES:
        settings = BenchmarkSettings(
            victim=getattr(victims, run.victim)(data),
            data="data/rotten_tomatoes/test.csv",
            attacks=run.attack,
            constraints=run.constraints,
            num_examples=EXAMPLES,
            query_budget=run.budget,
            synonyms="data/counter_fitted/counterfitted_neighbors.json",
        )
        benchmark(settings, folder.path)


def rows_of(run: Run) -> list[dict[str, object]]:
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
        }
        for record in RunFolder(run.folder).records()
    ]


def update_sheet(rows: pd.DataFrame) -> pd.DataFrame:
    """Each distinct success once, shuffled, with no trace of the attack that wrote it."""
    path = READING / "sheet.csv"
    sheet = rows.loc[rows.id != "", ["id", "original", "rewrite"]].drop_duplicates("id")
    sheet = sheet.sort_values("id").sample(frac=1, random_state=0)
    known = pd.read_csv(path, index_col="id", dtype=str).grade if path.exists() else {}
    sheet["grade"] = sheet.id.map(known).fillna("").astype(str).str.strip().str.upper()
    sheet.to_csv(path, index=False)
    return sheet


if __name__ == "__main__":
    main()

"""Retrain a model on an attack's finds, and write what that changes in docs/retraining.md.

    python benchmarks/retraining.py DATA

The first call attacks banking77's training sentences, fits the router again with the exported
finds, attacks both routers on the same test sentences, and pools those successes in
the work folder's retraining.csv. Have a reader who knows nothing else fill in its `grade` column
by docs/analysis.md, and call the script again. Runs resume, and grades are kept.
"""

import sys
from pathlib import Path

import joblib
import pandas as pd
import sheets
import work_folder
from results_page import ROOT, difference, share, table, write_section
from sklearn.base import clone
from victims import router

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.report import export
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.records import Record, pair_id
from textattack_ext.results.statistics import compare_outcomes

PAGE = ROOT / "docs" / "retraining.md"
FOLDER = Path("retraining")
TRAINING_EXAMPLES, TEST_EXAMPLES, BUDGET = 220, 150, 48
# As in examples/retrain_loop.py.
COPIES_OF_A_FIND = 3


def main() -> None:
    data = work_folder.enter(__doc__)
    first = router(data)
    attack(first, "train", TRAINING_EXAMPLES, "training-split")
    finds = export(FOLDER / "training-split", FOLDER / "found.jsonl", overwrite=True)
    if not finds:
        sys.exit("The attack found nothing to train on.")
    models = {"before": first, "after": retrained(first, data)}
    runs = {name: attack(model, "test", TEST_EXAMPLES, name) for name, model in models.items()}

    successes = [r for records in runs.values() for r in records if r.succeeded]
    items = [(pair_id(r), r.original, r.adversarial) for r in successes]
    sheet = pd.DataFrame(items, columns=["id", "original", "rewrite"])
    grades = sheets.grades("retraining.csv", sheet)

    test = pd.read_csv(data / "banking77/test.csv")
    right = [
        (test.label_name == joblib.load(m).predict(test.text)).to_dict() for m in models.values()
    ]
    # A rate over each model's own correct examples would compare different sentences.
    common = set.intersection(*({r.example_id for r in records} for records in runs.values()))
    paired = [{r.example_id: r for r in rs if r.example_id in common} for rs in runs.values()]
    fooled = [{key: r.succeeded for key, r in rows.items()} for rows in paired]
    valid = [
        {key: r.succeeded and grades[pair_id(r)] == "V" for key, r in rows.items()}
        for rows in paired
    ]
    measures = {"Clean accuracy": right, "Success": fooled, "Valid success": valid}
    cells = [
        [
            name,
            *(share(sum(side.values()), len(side)) for side in (before, after)),
            *difference(compare_outcomes(after, before, seed=0)),
        ]
        for name, (before, after) in measures.items()
    ]
    lines = [
        f"The attack on {TRAINING_EXAMPLES} training sentences gave {finds} finds.",
        "",
        *table(["On the test file", "Before", "After", "Change in points", "McNemar p"], cells),
    ]
    write_section("retraining.py", lines, PAGE)


def attack(victim: str, split: str, examples: int, name: str) -> list[Record]:
    folder = RunFolder(FOLDER / name)
    if sum(record.outcome != "error" for record in folder.records()) < examples:
        settings = BenchmarkSettings(
            victim=victim,
            data=f"data/banking77/{split}.csv",
            label_column="label_name",
            attacks="xai-greybox",
            num_examples=examples,
            query_budget=BUDGET,
        )
        benchmark(settings, folder.path)
    return [record for record in folder.records() if record.attacked]


def retrained(first: str, data: Path) -> str:
    """The same pipeline, fitted afresh on the training file and the finds, which nobody graded."""
    if not (path := FOLDER / "router.joblib").exists():
        train = pd.read_csv(data / "banking77/train.csv")
        finds = pd.read_json(FOLDER / "found.jsonl", lines=True)
        rows = pd.concat([train.assign(label=train.label_name), *[finds] * COPIES_OF_A_FIND])
        joblib.dump(clone(joblib.load(first)).fit(rows.text, rows.label), path)
    return str(path)


if __name__ == "__main__":
    main()

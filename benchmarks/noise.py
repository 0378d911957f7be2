"""Measure how often surface-noise succeeds and stays readable, and write that in docs/noise.md.

    python benchmarks/noise.py DATA

The first call runs the attacks and writes noise.csv in the work folder, which holds the noisy
texts without their originals. Give a reader who knows nothing else that file and these words:

    Each text may hold typos, odd spacing, or digits and foreign letters in place of letters. In
    `reading`, write the text as you think it was meant, with those faults mended. Do not reword
    it or spell out its abbreviations. Write ??? for a word that you cannot make out.

Then call the script again. Runs resume, and readings are kept.
"""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import joblib
import pandas as pd
import sheets
import work_folder
from results_page import ROOT, share, table, write_section
from victims import router, tfidf

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.records import Record, pair_id

# sms_spam's test file has fewer spams than this, and gives them all.
EXAMPLES = 200
# Of the original's words, the share that a reading may miss among those that took no noise.
SLACK = 0.2


class Run(NamedTuple):
    task: str
    disguises: bool = False
    answers: str = "scores"
    budget: int = 48
    # No original is read in two runs, where one version would give away the other.
    read: bool = False

    @property
    def folder(self) -> Path:
        noise = "disguises" if self.disguises else "default"
        return Path(f"noise-{self.task}-{noise}-{self.answers}-{self.budget}")


RUNS = (
    Run("sms_spam", disguises=True, read=True),
    Run("sms_spam", disguises=True, answers="labels"),
    Run("sms_spam", disguises=True, budget=10),
    Run("sms_spam"),
    Run("banking77", read=True),
    Run("banking77", answers="labels"),
    Run("banking77", budget=10),
    Run("rotten_tomatoes", read=True),
)


def main() -> None:
    data = work_folder.enter(__doc__)
    attacked = {run: attack(run, data) for run in RUNS}
    found = {run: [r for r in records if r.succeeded] for run, records in attacked.items()}
    for run in RUNS:
        print(run.folder, share(len(found[run]), len(attacked[run])))
    items = [(pair_id(r), r.adversarial) for run in RUNS if run.read for r in found[run]]
    sheet = pd.DataFrame(items, columns=["id", "text"])
    spams = [pair_id(r) for run in RUNS if run.task == "sms_spam" for r in found[run]]
    readings = sheets.answers("noise.csv", sheet, "reading", unlicensed=spams)
    readable = {
        run: sum(is_read(r.original, r.adversarial, readings[pair_id(r)]) for r in found[run])
        for run in RUNS
        if run.read
    }
    header = ["Data", "Noise", "Answers", "Budget", "Success", "Readable success"]
    cells = [
        [
            f"`{run.task}`",
            "With disguises" if run.disguises else "Default",
            run.answers.capitalize(),
            str(run.budget),
            share(len(found[run]), len(attacked[run])),
            share(readable[run], len(attacked[run])) if run.read else "Not read",
        ]
        for run in RUNS
    ]
    lines = [*table(header, cells), ""]
    for disguises, name in ((False, "with the default noise"), (True, "with disguises")):
        runs = [run for run in readable if run.disguises == disguises]
        part = share(sum(readable[run] for run in runs), sum(len(found[run]) for run in runs))
        lines.append(f"- Successes {name} that were read correctly: {part}.")
    write_section("noise.py", lines, ROOT / "docs" / "noise.md")


def is_read(original: str, noisy: str, reading: str) -> bool:
    """The reading has every word that the noise hid, and nearly all of the others."""
    meant, shown, read = (
        Counter(re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower())))
        for text in (original, noisy, reading)
    )
    hidden, missed = meant - shown, meant - read
    return not hidden & missed and missed.total() <= SLACK * meant.total()


def attack(run: Run, data: Path) -> list[Record]:
    path = router(data) if run.task == "banking77" else tfidf(data, run.task)
    model = joblib.load(path)
    settings = BenchmarkSettings(
        victim=path if run.answers == "scores" else lambda texts: model.predict(texts).tolist(),
        classes=model.classes_.tolist(),
        data=f"data/{run.task}/test.csv",
        attacks=f"surface-noise^disguises={run.disguises}",
        source_class="spam" if run.task == "sms_spam" else None,
        num_examples=EXAMPLES,
        query_budget=run.budget,
    )
    if not (run.folder / "summary.json").exists():
        benchmark(settings, run.folder, progress=False)
    return [record for record in RunFolder(run.folder).records() if record.attacked]


if __name__ == "__main__":
    main()

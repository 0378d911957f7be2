"""The judged benchmark's tables and curves, from its run folders."""

import csv
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judged_cases import BASELINES, CASES, OURS, folder, runs
from matplotlib.figure import Figure
from results_page import PAGE, difference, share, table

from textattack_ext.report.plots import draw_curves
from textattack_ext.report.wording import number, percent, ratio
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.records import Record
from textattack_ext.results.statistics import paired_test

LABELLED = Path(__file__).with_name("judge_check.csv")
SHOWN = 10


@dataclass
class Run:
    case: str
    attack: str
    budget: int
    summary: dict[str, Any]
    records: list[Record]
    judgement: Judgement

    @property
    def row(self) -> dict[str, Any]:
        return self.summary["attacks"][self.attack]

    @property
    def counted(self) -> list[Record]:
        return self.judgement.counted(self.records)


def load() -> list[Run]:
    found = []
    for case, attack, budget, _ in runs():
        own = RunFolder(folder(case, attack, budget))
        summary = json.loads(own.summary_file.read_bytes())
        found.append(Run(case, attack, budget, summary, list(own.records()), own.judgement()))
    return found


def describe(judge_readings: list[int]) -> list[str]:
    found = load()
    draw(found)
    sections = {
        "Against the best baseline": _leads(found),
        "Curves": ["![Judged success against victim queries](curves.png)"],
        "Where we lose or tie": _losses(found),
        "Every run": _all_runs(found),
        "What the successes are made of": _sources(found),
        "The judges": _judges(found, judge_readings),
        f"{SHOWN} successes drawn at random": _examples(found),
    }
    return [line for title, own in sections.items() for line in (f"### {title}", "", *own, "")]


def _contests(found: list[Run]) -> list[tuple[Run, Run, Any]]:
    """Each of our runs, the baseline that does best against it on the same examples, the test."""
    contests = []
    for ours in (run for run in found if run.attack not in BASELINES):
        rivals = [
            (run, paired_test(ours.counted, run.counted, seed=0))
            for run in found
            if (run.case, run.budget) == (ours.case, ours.budget) and run.attack in BASELINES
        ]
        if rivals:
            contests.append((ours, *min(rivals, key=lambda rival: rival[1]["difference"])))
    return contests


def _judged(run: Run, other: Run) -> str:
    """Judged success on the examples that the other run has too."""
    both = {record.example_id for record in other.counted}
    rows = [r for r in run.counted if r.attacked and r.example_id in both]
    return share(sum(record.succeeded for record in rows), len(rows))


def _contest_table(contests: list[tuple[Run, Run, Any]]) -> list[str]:
    cells = [
        [
            *(CASES[ours.case].title, str(ours.budget), f"`{ours.attack}`", _judged(ours, theirs)),
            *(f"`{theirs.attack}`", _judged(theirs, ours), *difference(test)),
        ]
        for ours, theirs, test in contests
    ]
    header = ["Data", "Budget", "Ours", "Judged success", "Best baseline", "Its judged success"]
    return table([*header, "Lead, points", "McNemar p"], cells)


def _leads(found: list[Run]) -> list[str]:
    scores, labels = (_find(found, case, "xai-greybox", 48) for case in ("reviews", "labels"))
    return [
        *_contest_table([contest for contest in _contests(found) if contest[0].attack in OURS]),
        "",
        f"With labels only, `xai-greybox` at 48 reaches {_judged(labels, scores)} on Rotten "
        f"Tomatoes, against {_judged(scores, labels)} with scores. The baselines cannot run there.",
    ]


def _losses(found: list[Run]) -> list[str]:
    return _contest_table([c for c in _contests(found) if c[2]["difference"] <= 0])


def _all_runs(found: list[Run]) -> list[str]:
    cells = [
        [
            *(CASES[run.case].title, str(run.budget), f"`{run.attack}`"),
            share(run.row["judged"]["successes"], run.row["judged"]["attacked"]),
            share(run.row["successes"], run.row["attacked"]),
            percent(run.row["judged"]["label_kept"]["rate"]),
            ratio(run.row["perplexity_ratio"]),
            number(run.row["mean_queries"]),
        ]
        for run in found
    ]
    header = ["Data", "Budget", "Attack", "Judged", "Raw", "Label kept", "Perplexity", "Queries"]
    return table(header, cells)


def _sources(found: list[Run]) -> list[str]:
    sources, cells = ("wordnet", "masked-lm", "intensifier", "aside"), []
    for run in (run for run in found if (run.attack, run.budget) == ("xai-greybox", 48)):
        used = [{swap["source"] for swap in r.swaps} for r in run.counted if r.succeeded]
        counts = [sum(source in own for own in used) for source in sources]
        swaps_alone = sum(own <= set(sources[:2]) for own in used)
        cells.append([CASES[run.case].title, *map(str, (len(used), *counts, swaps_alone))])
    header = ["`xai-greybox` at 48", "Judged successes", *(f"With `{s}`" for s in sources)]
    return table([*header, "Swaps alone"], cells)


def labelled_texts() -> list[dict[str, str]]:
    with LABELLED.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _judges(found: list[Run], readings: list[int]) -> list[str]:
    cells = []
    for case in (case for case in CASES if case != "labels"):
        summary = _find(found, case, "xai-greybox", 48).summary
        accuracies = summary["clean_accuracy"], summary["judge"]["clean_accuracy"]
        shares = [share(part["count"], part["of"]) for part in accuracies]
        cells.append([CASES[case].title, f"`{summary['judge']['model']}`", *shares])
    rows = labelled_texts()
    for row, reading in zip(rows, readings, strict=True):
        row["judge"] = ("negative", "positive")[reading]
    checks = []
    for name in ("All", *sorted({row["attack"] for row in rows})):
        own = [row for row in rows if name in ("All", row["attack"])]
        pairs = (("judge", "blind_label"), ("judge", "label"), ("blind_label", "label"))
        shares = [share(sum(row[a] == row[b] for row in own), len(own)) for a, b in pairs]
        checks.append([name if name == "All" else f"`{name}`", *shares])
    return [
        *table(["Data", "Judge", "Victim's clean accuracy", "Judge's"], cells),
        "",
        *table(
            ["Successes", "Judge agrees with blind label", "Kept: judge", "Kept: blind"], checks
        ),
    ]


def _examples(found: list[Run]) -> list[str]:
    successes = [
        (run, record)
        for run in found
        if run.attack in OURS and run.budget == 48 and run.case in ("reviews", "trec")
        for record in run.records
        if record.succeeded
    ]
    verdicts = {True: "kept", False: "changed", None: "misreads the original"}
    cells = [
        [
            *(f"`{run.attack}`", str(record.original), str(record.adversarial)),
            verdicts[run.judgement.keeps_label(record, record.adversarial or "")],
        ]
        for run, record in random.Random(0).sample(successes, SHOWN)
    ]
    return table(["Attack", "Original", "Adversarial", "Judge"], cells)


def draw(found: list[Run]) -> None:
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    grid = figure.subplots(2, 3, sharey=True).ravel()
    names = list(dict.fromkeys(run.attack for run in found))
    for axes, case in zip(grid, (case for case in CASES if case != "labels"), strict=False):
        rows = {
            run.attack: run.row["judged"] for run in found if (run.case, run.budget) == (case, 48)
        }
        # An attack keeps its colour in every panel.
        lines = draw_curves(
            axes, [rows.get(n, {"curve": [], "success_rate": 0}) for n in names], 48
        )
        for name, line in zip(names, lines, strict=True):
            line.set_visible(name in rows)
        if case == "reviews":
            grid[-1].legend(lines, names, loc="center", frameon=False)
        axes.set(title=CASES[case].title, ylabel="Judged success", ylim=(0, 1))
    grid[-1].axis("off")
    figure.savefig(PAGE.with_name("curves.png"), dpi=80)


def _find(found: list[Run], case: str, attack: str, budget: int) -> Run:
    return next(
        run for run in found if (run.case, run.attack, run.budget) == (case, attack, budget)
    )

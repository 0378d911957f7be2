"""The tables of the blind reading, and the precision that reports quote."""

import json
from collections import Counter

import pandas as pd
import valid_success_runs as runs
from results_page import difference, share, table, write_section
from valid_success_runs import Run

from textattack_ext.config import ASSETS
from textattack_ext.results.statistics import compare_outcomes
from textattack_ext.text.alignment import word_changes

_EXAMPLES_SHOWN = 10


def write_pages(rows: pd.DataFrame) -> None:
    by_run = _by_run(rows)
    sections = {
        "every run": _every_run(by_run),
        "comparison": _comparison(by_run),
        "ablation": _ablation(by_run),
        "paraphrase": _paraphrase(by_run),
    }
    for attack in (runs.GREYBOX, runs.PARAPHRASE):
        sections[f"examples of {attack}"] = _examples(by_run, attack)
        sections[f"losses of {attack}"] = _losses(by_run, attack)
    for name, lines in sections.items():
        write_section(f"valid_success.py: {name}", lines)


def write_precision(rows: pd.DataFrame) -> None:
    precision: dict[str, dict[str, dict[str, int]]] = {"default": {}, "paper": {}}
    by_run = _by_run(rows)
    for run in (Run("hardened"), *runs.PARAPHRASES, runs.PHRASES, *runs.BASELINES):
        if runs.TASKS[run.victim] == "rotten_tomatoes":
            counts = {"valid": _valid(by_run[run]), "of": int(by_run[run].grade.count())}
            precision[run.constraints][run.attack] = counts
    content = json.dumps({"data": "Rotten Tomatoes", "precision": precision}, indent=2)
    (ASSETS / "blind_reading.json").write_text(content + "\n", encoding="utf-8")


def _by_run(rows: pd.DataFrame) -> dict[Run, pd.DataFrame]:
    attacked = rows[~rows.outcome.isin(["skipped", "error"])]
    grouped = attacked.groupby(list(Run._fields), sort=False)
    return {Run(*key): own.set_index("example") for key, own in grouped}


def _every_run(by_run: dict[Run, pd.DataFrame]) -> list[str]:
    shown = [*runs.HEADLINE, runs.LABELS_ONLY, *runs.PARAPHRASES, runs.FINE_TUNED]
    shown += [*runs.BASELINES, runs.PHRASES]
    cells = [
        [
            run.victim,
            str(run.budget),
            run.constraints,
            f"`{run.attack}`",
            str((own := by_run[run]).untried.sum()),
            share(own.grade.count(), len(own)),
            share(_valid(own), len(own)),
            share(_valid(own), own.grade.count()) if own.grade.count() else "–",
            " / ".join(str((own.grade == grade).sum()) for grade in "ACF"),
        ]
        for run in sorted(shown, key=lambda run: list(runs.TASKS).index(run.victim))
    ]
    header = ["Victim", "Budget", "Constraints", "Attack", "Untried", "Success", "Valid success"]
    return table([*header, "Precision", "A / C / F"], cells)


def _comparison(by_run: dict[Run, pd.DataFrame]) -> list[str]:
    pairs = [(run, _best_baseline(by_run, run.victim)) for run in runs.HEADLINE + runs.PARAPHRASES]
    pairs += [(runs.LABELS_ONLY, Run("hardened"))]
    pairs += [(runs.FINE_TUNED, Run("financial", attack=runs.PARAPHRASE))]
    cells = [
        [
            f"`{run.attack}`",
            _name(run),
            _baseline_name(other)
            if other in runs.BASELINES
            else f"`{other.attack}`, {_name(other)}",
            f"{_valid(by_run[run])} / {_valid(by_run[other])}",
            f"{_valid(by_run[run]) / _valid(by_run[other]):.2f}",
            *_paired(by_run[run], by_run[other]),
        ]
        for run, other in pairs
    ]
    header = ["Attack", "On", "Against", "Valid successes", "Ratio"]
    return table([*header, "Difference in points", "McNemar p"], cells)


def _ablation(by_run: dict[Run, pd.DataFrame]) -> list[str]:
    cells = []
    for victim in runs.ABLATED_VICTIMS:
        whole = by_run[Run(victim, runs.ABLATION_BUDGET)]
        for left_out, attack in runs.ABLATIONS.items():
            own = by_run[Run(victim, runs.ABLATION_BUDGET, attack=attack)]
            rates = [share(hits, len(own)) for hits in (own.grade.count(), _valid(own))]
            change = ["", ""] if own is whole else _paired(own, whole)
            cells.append([victim, left_out, *rates, *change])
    header = ["Victim", "Left out", "Success", "Valid success", "Change in points", "McNemar p"]
    swaps = [s for victim in runs.COMPARED for own in by_run[Run(victim)].swaps for s in own]
    sources = Counter(swap["source"] for swap in swaps).most_common()
    counts = ", ".join(f"{count} from `{source}`" for source, count in sources)
    return [*table(header, cells), "", f"The swaps in the successes at 48 queries: {counts}."]


def _paraphrase(by_run: dict[Run, pd.DataFrame]) -> list[str]:
    cells = []
    for run in runs.PARAPHRASES:
        ours, greybox = by_run[run], by_run[Run(run.victim)]
        either = ours.assign(grade=ours.grade.where(greybox.grade != "V", "V"))
        found = ours.dropna(subset="grade")
        changes = map(word_changes, found.original, found.rewrite)
        edits = Counter(edit for own in changes for edit in dict.fromkeys(own))
        (((old, new), count),) = edits.most_common(1)
        cells.append(
            [
                run.victim,
                share(_valid(either), len(either)),
                f"{_valid(either) / _valid(greybox):.2f}",
                _paired(either, greybox)[0],
                f"{old} → {new}",
                share(count, len(found)),
            ]
        )
    header = ["Victim", "Valid success of either", "Times `xai-greybox`'s", "Gain in points"]
    return table([*header, "Commonest edit", "Successes that have it"], cells)


def _examples(by_run: dict[Run, pd.DataFrame], attack: str) -> list[str]:
    found = pd.concat([by_run[Run(victim, attack=attack)] for victim in runs.COMPARED])
    found = found.dropna(subset="grade")
    drawn = found.sample(_EXAMPLES_SHOWN, random_state=0)
    cells = [[row.victim, *_texts(row), row.grade] for row in drawn.itertuples()]
    return table(["Victim", "Original", "Swaps", "Grade"], cells)


def _losses(by_run: dict[Run, pd.DataFrame], attack: str) -> list[str]:
    """Each example on which some baseline has a valid success, and the attack has none."""
    cells = []
    for victim in runs.COMPARED:
        ours = by_run[Run(victim, attack=attack)]
        theirs = pd.concat([by_run[run] for run in runs.BASELINES if run.victim == victim])
        theirs = theirs[theirs.grade == "V"].groupby("example").head(1).sort_index()
        for row in theirs.itertuples():
            if (grade := ours.grade[row.Index]) != "V":
                outcome = "Not fooled" if pd.isna(grade) else f"Graded {grade}"
                cells.append([victim, *_texts(row), f"`{row.attack}`", outcome])
    return table(["Victim", "Original", "Valid swaps", "Found by", f"`{attack}`"], cells)


def _texts(row: pd.Series) -> list[str]:
    """Financial PhraseBank's licence does not let us copy its sentences."""
    original = f"Test row {row.Index}" if row.victim == "financial" else row.original
    changes = "; ".join(f"{old} → {new}" for old, new in word_changes(row.original, row.rewrite))
    return [" ".join(text.split()).replace("|", r"\|") for text in (original, changes)]


def _best_baseline(by_run: dict[Run, pd.DataFrame], victim: str) -> Run:
    rivals = [run for run in runs.BASELINES if run.victim == victim]
    return max(rivals, key=lambda run: _valid(by_run[run]))


def _name(run: Run) -> str:
    return f"{run.victim}, {run.budget} queries"


def _baseline_name(run: Run) -> str:
    return f"`{run.attack}`, {run.constraints} constraints"


def _paired(first: pd.DataFrame, second: pd.DataFrame) -> list[str]:
    valid = [(rows.grade == "V").to_dict() for rows in (first, second)]
    return difference(compare_outcomes(*valid, seed=0))


def _valid(rows: pd.DataFrame) -> int:
    return int((rows.grade == "V").sum())

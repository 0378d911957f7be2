"""The results of `retest` and `compare`, as a page and in the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_ext.report.examples import example_view, pair_view
from textattack_ext.report.rendering import write_page
from textattack_ext.report.terminal import plain_console, printable, table
from textattack_ext.report.wording import (
    ALL_ATTACKS,
    about_requests,
    counted,
    p_value,
    percent,
    points,
    span,
)
from textattack_ext.results.comparison import FALSE_ALARM_RATE
from textattack_ext.results.grades import Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record
from textattack_ext.results.retest import RetestRow
from textattack_ext.results.summary import Summary

# Of each group of examples on a page. results.jsonl has them all.
_MOST_SHOWN = 200
_RETEST_COLUMNS = {
    "retested": "Retested",
    "fixed": "Fixed",
    "still_failing": "Still failing",
    "original_now_wrong": "Original now wrong",
    "errors": "Errors",
}
_CLEAN = "No attack"


def write_retest_page(path: Path, summary: Summary, rows: Sequence[RetestRow]) -> None:
    def view(row: RetestRow) -> dict[str, Any]:
        shown = pair_view(row, summary["classes"], summary["answers"])
        return shown | {"attack": ", ".join(row.attacks), "remarks": [row.reason or ""]}

    groups = {
        status: [row for row in rows if row.status == status]
        for status in ("still_failing", "original_now_wrong", "error", "fixed")
    }
    write_page(
        "retest.html",
        path,
        summary=summary,
        sentences=_about_retest(summary),
        columns=_RETEST_COLUMNS,
        rows=_retest_rows(summary),
        groups=[(s, len(own), list(map(view, own[:_MOST_SHOWN]))) for s, own in groups.items()],
    )


def print_retest(summary: Summary) -> None:
    console, (headline, *others) = plain_console(), _about_retest(summary)
    console.print(headline, soft_wrap=True)
    if summary["retested"]:
        drawn = table("Kind", *_RETEST_COLUMNS.values())
        for kind, counts in _retest_rows(summary):
            drawn.add_row(kind, *(str(counts[key]) for key in _RETEST_COLUMNS))
        console.print("", drawn, "")
    console.print("\n".join(map(printable, [*about_requests(summary), *others])), soft_wrap=True)


def _retest_rows(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    rows = list(summary["kinds"].items())
    return [*rows, (ALL_ATTACKS, summary)] if len(rows) > 1 else rows


def _about_retest(summary: Summary) -> list[str]:
    """The first sentence is the headline."""
    if summary["retested"]:
        sentences = [
            f"Of {counted(summary['retested'], 'known fault')}: {summary['fixed']} fixed, "
            f"{summary['still_failing']} still failing, and {summary['original_now_wrong']} "
            "with the original now wrong."
        ]
    else:
        sentences = ["The run has no success to retest, so this says nothing about the model."]
    sentences += summary["problems"]
    if summary["errors"]:
        sentences.append(
            f"The model gave no answer for {summary['errors']} of them. The report says why."
        )
    if summary["left_out"]:
        sentences.append(f"Left out as no fault: {counted(summary['left_out'], 'success')}.")
    if summary["doubted_by_judge"]:
        sentences.append(
            f"The run's judge speaks against {summary['doubted_by_judge']} of those retested. "
            "--trust-judge leaves them out."
        )
    return [
        *sentences,
        "A retest covers only these texts, and a model that was trained on them is likely to pass. "
        "To learn whether it is better, attack both models on fresh text and run "
        "`textattack-ext compare`.",
    ]


def write_comparison_page(
    path: Path, summary: Summary, failing: Sequence[Record], manifest: Manifest
) -> None:
    def view(record: Record) -> dict[str, Any]:
        shown = example_view(record, manifest, Judgement(), Grades())
        return shown if record.succeeded else shown | {"attack": "", "remarks": []}

    groups = {
        "Newly misclassified, with no attack": [r for r in failing if not r.succeeded],
        "Newly fooled": [r for r in failing if r.succeeded],
    }
    write_page(
        "compare.html",
        path,
        summary=summary,
        headline=_comparison_headline(summary),
        caveats=_caveats(summary),
        rule=_rule(summary),
        accuracies=_accuracies(summary),
        success_rates=_by_attack(summary, "success_rate"),
        groups=[(t, len(own), list(map(view, own[:_MOST_SHOWN]))) for t, own in groups.items()],
    )


def print_comparison(summary: Summary) -> None:
    def cells(row: dict[str, Any]) -> list[str]:
        rates = [percent(row[side]["rate"]) for side in ("before", "after")]
        return [*rates, points(row["change"]), span(row["interval"])]

    headings = "Old", "New", "Change", "95% interval"
    accuracies = table("Accuracy under", *headings, "Lost/\ngained", "p")
    for name, row in _accuracies(summary):
        moved = f"{row['lost']}/{row['gained']}"
        accuracies.add_row(printable(name), *cells(row), moved, p_value(row["p"]))
    rates = table("Success rate of", *headings, "Both\nright")
    for name, row in _by_attack(summary, "success_rate"):
        rates.add_row(printable(name), *cells(row), str(row["before"]["of"]))
    console = plain_console()
    opening = [_comparison_headline(summary), *_caveats(summary)]
    console.print("\n".join(map(printable, opening)), soft_wrap=True)
    console.print("", accuracies, "", rates, "")
    listed = (
        f"Newly failing, and listed in the report: {counted(summary['newly_failing'], 'example')}."
    )
    console.print(f"{_rule(summary)}\n{listed}", soft_wrap=True)


def _by_attack(summary: Summary, figure: str) -> list[tuple[str, dict[str, Any]]]:
    rows = summary["attacks"] | {ALL_ATTACKS: summary["all_attacks"]}
    return [(name, row[figure]) for name, row in rows.items() if row]


def _accuracies(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    return [(_CLEAN, summary["clean_accuracy"]), *_by_attack(summary, "accuracy_under_attack")]


def _comparison_headline(summary: Summary) -> str:
    def moved(name: str, row: dict[str, Any]) -> str:
        under = "all attacks" if name == ALL_ATTACKS else name
        return (
            f"{'clean accuracy' if name == _CLEAN else f'accuracy under {under}'} went from "
            f"{percent(row['before']['rate'])} to {percent(row['after']['rate'])}"
        )

    rows, examples = _accuracies(summary), counted(summary["examples"], "example")
    if summary["verdict"] == "inconclusive":
        return "These runs cannot show whether the new model is worse."
    if summary["verdict"] == "worse":
        clearest = min(rows, key=lambda entry: entry[1]["p"])
        return f"The new model is worse: on {examples}, {moved(*clearest)}."
    # Not while another accuracy falls, which may be a drop that the sample is too small to show.
    if (better := [e for e in rows if e[1]["better"]]) and all(
        row["gained"] >= row["lost"] for _, row in rows
    ):
        return f"The new model is better: on {examples}, {moved(*better[-1])}."
    return (
        f"The new model is not significantly worse: on {examples}, {moved(*rows[-1])} "
        f"(95% interval of the change: {span(rows[-1][1]['interval'])} points)."
    )


def _caveats(summary: Summary) -> list[str]:
    sentences = list(summary["problems"])
    if summary["differences"]:
        sentences.append(
            f"The runs differ in more than the model: {'; '.join(summary['differences'])}. "
            "Run both with the same release and settings."
        )
    sizes = summary["old"]["examples"], summary["new"]["examples"]
    if max(sizes) > summary["examples"]:
        sentences.append(
            f"The runs have {sizes[0]} and {sizes[1]} examples. Only the {summary['examples']} "
            "that they share are compared."
        )
    return sentences


def _rule(summary: Summary) -> str:
    return (
        f"The new model is worse if, for any of the {len(_accuracies(summary))} accuracies, it "
        "loses significantly more examples than it gains: McNemar's exact test, one-sided, at "
        f"p ≤ {summary['threshold']:.3g}, for at most {FALSE_ALARM_RATE:.0%} false alarms in all. "
        f"That takes at least {summary['fewest_to_fail']} lost examples."
    )

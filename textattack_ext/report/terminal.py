"""A run's figures in the terminal."""

import re
from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from textattack_ext.report import findings, wording
from textattack_ext.report.examples import field_views, shortened
from textattack_ext.report.wording import count, interval, number, percent, ratio
from textattack_ext.results.summary import Summary

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_LISTED = 3
# Characters shown on each side of a change.
_CONTEXT = 60


def print_summary(summary: Summary) -> None:
    """What was found about the model, and then how the attacks compare."""
    console, clean = plain_console(), summary["clean_accuracy"]
    opening = [
        wording.headline(summary),
        f"Clean accuracy {percent(clean['rate'])} on {clean['of']} examples.",
        findings.untested(summary),
        *wording.about_data(summary),
    ]
    _print_lines(console, opening)
    for kind, row in summary["kinds"].items():
        console.print()
        _print_lines(console, _about_kind(kind, row))
    console.print()
    _print_attacks(console, summary)
    notes = [f"{name}: {n}" for name, row in summary["attacks"].items() for n in row["notes"]]
    notes += wording.about_requests(summary)
    _print_lines(console, [wording.about_judge(summary), *notes, *wording.about_validity(summary)])


def _print_lines(console: Console, lines: Iterable[str]) -> None:
    for line in filter(None, lines):
        console.print(printable(line), soft_wrap=True)


def printable(text: str) -> str:
    """A user's text on one line, with nothing that a terminal would act on."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def _about_kind(kind: str, row: dict[str, Any]) -> list[str]:
    if row["untried"] == row["attacked"]:
        return [f"{kind.capitalize()}: no rewrite reached the model."]
    fooled, rate, bounds = _success(row)
    untried = f", {row['untried']} untried" if row["untried"] else ""
    lines = [f"{kind.capitalize()}: {rate} fooled ({fooled}, 95% interval {bounds}{untried})"]
    for example in row["clearest"][:1]:
        fields = field_views(example["original"], example["adversarial"])
        for side, sign in (("before", "-"), ("after", "+")):
            texts = ("".join(text for text, _ in shortened(f[side], _CONTEXT)) for f in fields)
            lines.append(f"  {sign} {' | '.join(texts)}")
    listed = {
        "Kinds": [f"{source} ({share['count']})" for source, share in row["sources"].items()],
        "Classes": [
            f"{pair['true']} → {pair['answer'] or 'off'} ({pair['examples']})"
            for pair in row["confused_classes"][:_MOST_LISTED]
        ],
        "Words": [
            " → ".join(filter(None, (findings.alternatives(word[side]) for side in ("old", "new"))))
            + f" ({word['examples']})"
            for word in row["recurring_words"][:_MOST_LISTED]
        ],
    }
    return lines + [f"  {title}: {'; '.join(items)}" for title, items in listed.items() if items]


def _print_attacks(console: Console, summary: Summary) -> None:
    rows = [(printable(name), row) for name, row in wording.compared(summary)]
    rates = table("Attack", "Fooled", "Success rate", "95% interval", "Untried", "Errors")
    trained = any(row["training_queries"] for row in summary["attacks"].values())
    costs = table(
        "Attack", "Accuracy under attack", "Queries", *["Training queries"] * trained, "Seconds"
    )
    for name, row in rows:
        errors = row["outcomes"].get("error", 0)
        rates.add_row(name, *_success(row), wording.untried(row), str(errors))
        costs.add_row(
            name,
            percent(row["accuracy_under_attack"]["rate"]),
            number(row["mean_queries"]),
            *[count(row.get("training_queries"))] * trained,
            number(row["mean_seconds"]),
        )
    console.print(rates, "", costs, "")
    if summary["readers"]:
        console.print(graded_table((name, row["graded"]) for name, row in rows), "")
    if summary["all_attacks"]["judge_graded"]:
        by_judge = ((name, row["judge_graded"]) for name, row in rows)
        console.print(graded_table(by_judge, "Graded by\nthe judge"), "")
    if wording.has_judge_figures(summary):
        console.print(_judged_table(rows), "")


def graded_table(rows: Iterable[tuple[str, dict[str, Any]]], title: str = "Attack") -> Table:
    drawn = table(
        title,
        "Valid\nrate",
        "95%\ninterval",
        "Valid/\ngraded",
        "Precision",
        "95%\ninterval",
        "Not\ngraded",
    )
    for name, graded in rows:
        valid = percent(graded["valid_rate"]), interval(graded["valid_interval"])
        drawn.add_row(name, *valid, *share_cells(graded["precision"]), str(graded["ungraded"]))
    return drawn


def _judged_table(rows: Iterable[tuple[str, dict[str, Any]]]) -> Table:
    drawn = table("Attack", "Fooled", "Judged success", "95% interval", "Perplexity ratio")
    for name, row in rows:
        judged = _success(row["judged"]) if row["judged"] else ("–",) * 3
        drawn.add_row(name, *judged, ratio(row["perplexity_ratio"]))
    return drawn


def _success(row: dict[str, Any]) -> tuple[str, ...]:
    fooled = f"{row['successes']}/{row['attacked']}"
    return fooled, percent(row["success_rate"]), interval(row["success_interval"])


def share_cells(share: dict[str, Any]) -> tuple[str, ...]:
    return f"{share['count']}/{share['of']}", percent(share["rate"]), interval(share["interval"])


def table(first: str, *headings: str) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    drawn.add_column(first, overflow="fold")
    for heading in headings:
        drawn.add_column(heading, justify="right", no_wrap=True)
    return drawn


def plain_console(**options: Any) -> Console:
    # Attack names may hold brackets, which are not markup.
    return Console(markup=False, highlight=False, emoji=False, **options)

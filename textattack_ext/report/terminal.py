"""A run's figures as terminal tables."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from textattack_ext.report import wording
from textattack_ext.report.wording import count, interval, number, percent, ratio
from textattack_ext.results.summary import Summary


def print_summary(summary: Summary) -> None:
    console, rows = plain_console(), wording.compared(summary)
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
    clean = summary["clean_accuracy"]
    console.print(f"Clean accuracy {percent(clean['rate'])} on {clean['of']} examples.")
    console.print(rates, "", costs, "")
    if summary["readers"]:
        console.print(graded_table((name, row["graded"]) for name, row in rows), "")
    if wording.has_judge_figures(summary):
        console.print(_judged_table(rows), "")
    lines = [wording.about_judge(summary)] if summary["judge"]["model"] else []
    lines += [
        f"{name}: {note}" for name, row in summary["attacks"].items() for note in row["notes"]
    ]
    lines += [*wording.about_data(summary), *wording.about_validity(summary)]
    console.print("\n".join([*lines, wording.headline(summary)]), soft_wrap=True)


def graded_table(rows: Iterable[tuple[str, dict[str, Any]]]) -> Table:
    drawn = table(
        "Attack",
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

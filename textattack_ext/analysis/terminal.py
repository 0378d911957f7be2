"""Label invariance as a terminal table."""

import io
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from textattack_ext.report.wording import interval, percent

_WIDTH = 100
_NOTES = (
    "Ties and unlabelled texts are left out of each rate.\n"
    "All texts have no interval, since the texts of one example are not independent."
)


def format_votes(result: dict[str, Any]) -> str:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Texts", overflow="fold")
    for heading in ("Kept", "Rate", "95% interval", "Ties", "Unlabelled"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_row("Originals", *_cells(result["originals"]))
    for name, tallies in result["attacks"].items():
        table.add_row(name)
        table.add_row("  first successes", *_cells(tallies["first_successes"]))
        table.add_row("  all texts", *_cells(tallies["all_texts"]))
    drawn = io.StringIO()
    # Attack names may hold brackets, which are not markup.
    Console(
        file=drawn, width=_WIDTH, markup=False, emoji=False, color_system=None, force_jupyter=False
    ).print(table)
    sheets = f"{result['sheets']} sheet{'' if result['sheets'] == 1 else 's'}"
    title = f"Texts that kept the true label, by majority vote of {sheets}."
    return "\n".join([title, "", *map(str.rstrip, drawn.getvalue().splitlines()), "", _NOTES])


def _cells(tally: dict[str, Any]) -> list[str]:
    return [
        f"{tally['count']}/{tally['of']}",
        percent(tally["rate"]),
        interval(tally["interval"]),
        str(tally["ties"]),
        str(tally["unlabelled"]),
    ]

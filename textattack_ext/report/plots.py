"""Success against the victim budget, as inline SVG."""

import io
from collections.abc import Iterable
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from textattack_ext.results.summary import Summary

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ("-", "--", ":")


def budget_curves(summary: Summary, *, judged: bool = False) -> str:
    rows = {name: row["judged"] if judged else row for name, row in summary["attacks"].items()}
    attacks = {name: row for name, row in rows.items() if row["attacked"]}
    # A fixed salt makes the same run give the same page; names are text, not mathematics.
    with matplotlib.rc_context({"svg.hashsalt": "report", "text.parse_math": False}):
        figure = Figure(figsize=(10, 3), layout="constrained")
        axes = figure.subplots()
        lines = draw_curves(axes, attacks.values(), summary["settings"]["query_budget"])
        axes.set_ylabel("Judged success" if judged else "Success rate")
        axes.set_ylim(0, max([0.1, *(1.05 * row["success_rate"] for row in attacks.values())]))
        labels = [name if len(name) <= 45 else f"{name[:22]}…{name[-22:]}" for name in attacks]
        if lines:
            figure.legend(lines, labels, loc="outside right upper", frameon=False)
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def draw_curves(axes: Any, rows: Iterable[dict[str, Any]], budget: int) -> list[Any]:
    """A step line for each row of a summary."""
    lines = []
    for index, row in enumerate(rows):
        points = [(0, 0.0), *row["curve"], (budget, row["success_rate"] or 0)]
        style, colour = divmod(index, len(_COLOURS))
        lines += axes.step(
            *zip(*points, strict=True),
            where="post",
            color=_COLOURS[colour],
            linestyle=_DASHES[style % len(_DASHES)],
            linewidth=2,
        )
    axes.set(xlabel="Victim queries", xlim=(0, budget))
    axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    return lines

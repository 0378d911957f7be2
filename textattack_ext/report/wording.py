"""Figures as the page and the terminal both write them."""

from collections.abc import Sequence
from typing import Any

from textattack_ext.results.summary import Summary

ALL_ATTACKS = "All together"
_NONE = "–"


def percent(rate: float | None) -> str:
    return _NONE if rate is None else f"{rate:.1%}"


def number(value: float | None) -> str:
    return _NONE if value is None else f"{value:.1f}"


def count(value: int | None) -> str:
    return _NONE if value is None else f"{value:,}"


def interval(bounds: Sequence[float] | None) -> str:
    return _NONE if bounds is None else f"{100 * bounds[0]:.1f}–{bounds[1]:.1%}"


def compared(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    """The attacks that ran, and a row for all of them if there are several."""
    rows = [(name, row) for name, row in summary["attacks"].items() if not row["error"]]
    return [*rows, (ALL_ATTACKS, summary["all_attacks"])] if len(rows) > 1 else rows


def finding(summary: Summary) -> str:
    rated = {name: row for name, row in summary["attacks"].items() if row["attacked"]}
    if not rated:
        return "No example was attacked, so this run says nothing about robustness."
    name = max(rated, key=lambda key: (rated[key]["success_rate"], -rated[key]["mean_queries"]))
    best, budget = rated[name], summary["settings"]["query_budget"]
    examples = f"{best['attacked']} examples classified correctly"
    if not best["successes"]:
        return (
            f"No attack fooled the model on the {examples}, within {budget} queries each; "
            f"the true rate may still be as high as {best['success_interval'][1]:.0%}."
        )
    return (
        f"{name} fooled the model on {best['successes']} of the {examples} "
        f"({percent(best['success_rate'])}, 95% interval {interval(best['success_interval'])}), "
        f"spending {number(best['mean_queries'])} queries an example."
    )

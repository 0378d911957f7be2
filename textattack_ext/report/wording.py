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


def ratio(value: float | None) -> str:
    return _NONE if value is None else f"{value:.2f}×"


def count(value: int | None) -> str:
    return _NONE if value is None else f"{value:,}"


def interval(bounds: Sequence[float] | None) -> str:
    return _NONE if bounds is None else f"{100 * bounds[0]:.1f}–{bounds[1]:.1%}"


def compared(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    """The attacks that ran, and a row for all of them if there are several."""
    rows = [(name, row) for name, row in summary["attacks"].items() if not row["error"]]
    return [*rows, (ALL_ATTACKS, summary["all_attacks"])] if len(rows) > 1 else rows


def about_judge(summary: Summary) -> str:
    judge = summary["judge"]
    if judge["why_no_rate"]:
        return f"No judged rate. {judge['why_no_rate']}"
    clean = judge["clean_accuracy"]
    return (
        f"The judge, {judge['model']}, reads {clean['count']} of {clean['of']} clean texts "
        "correctly, and judged rates count only those."
    )


def finding(summary: Summary) -> str:
    rated = {name: row for name, row in summary["attacks"].items() if row["attacked"]}
    if not rated:
        return "No example was attacked, so this run says nothing about robustness."

    def merit(name: str) -> tuple[float, ...]:
        row = rated[name]
        judged = (row["judged"] or row)["success_rate"] or 0
        return judged, row["success_rate"], -row["mean_queries"]

    name = max(rated, key=merit)
    best, budget = rated[name], summary["settings"]["query_budget"]
    examples = f"{best['attacked']} examples classified correctly"
    if not best["successes"]:
        return (
            f"No attack fooled the model on the {examples}, within {budget} queries each; "
            f"the true rate may still be as high as {best['success_interval'][1]:.0%}."
        )
    if (judged := best["judged"]) and judged["attacked"]:
        return (
            f"{name} fooled the model on {judged['successes']} of {judged['attacked']} examples "
            f"with a text that the judge says keeps its label ({percent(judged['success_rate'])}, "
            f"95% interval {interval(judged['success_interval'])}; "
            f"raw {percent(best['success_rate'])}), "
            f"spending {number(best['mean_queries'])} queries an example."
        )
    return (
        f"{name} fooled the model on {best['successes']} of the {examples} "
        f"({percent(best['success_rate'])}, 95% interval {interval(best['success_interval'])}), "
        f"spending {number(best['mean_queries'])} queries an example."
    )

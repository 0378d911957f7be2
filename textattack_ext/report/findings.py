"""What was found about the model, as the page and the terminal both put it."""

from typing import Any

from textattack_ext.results import kinds
from textattack_ext.results.summary import Summary

DESCRIPTIONS = {
    kinds.SYNONYMS: "Words or short phrases are replaced by ones of the same meaning.",
    kinds.REWORDING: "The sentence is said another way.",
    kinds.FILLERS: "A harmless phrase or an intensifier is added.",
    kinds.NOISE: "The same words are typed differently, within a bound that keeps them readable.",
    kinds.BASELINE_SWAPS: "Published attacks change words, not always to synonyms.",
    kinds.OTHER: "These attacks are not this package's, and may make any change.",
}
_MOST_ALTERNATIVES = 4


def untested(summary: Summary) -> str:
    """A rate says nothing of the kinds of change that were never made."""
    ours = (kinds.SYNONYMS, kinds.REWORDING, kinds.FILLERS, kinds.NOISE)
    missing = [kind for kind in ours if kind not in summary["kinds"]]
    return f"Not tested in this run: {', '.join(missing)}." if missing else ""


def alternatives(words: list[str]) -> str:
    more = ", …" if words[_MOST_ALTERNATIVES:] else ""
    return ", ".join(words[:_MOST_ALTERNATIVES]) + more


def classes_by_weakness(summary: Summary) -> list[str]:
    """The attacked classes, by the lower bound of their rate, so that 1 of 1 ranks below 8 of 9."""
    shares = {name: p for name, p in summary["all_attacks"]["by_class"].items() if p["of"]}
    return sorted(shares, key=lambda name: (-shares[name]["interval"][0], -shares[name]["of"]))


def grades_of(row: dict[str, Any]) -> dict[str, Any] | None:
    """The readers' figures, or else the judge's."""
    return row["graded"] or row["judge_graded"]

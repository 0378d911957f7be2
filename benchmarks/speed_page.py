"""The tables of speed.py. Each way's rounds hold its seconds and outcomes by sentence."""

import statistics
from typing import Any

import numpy as np
from model_clock import PARTS
from results_page import median_and_range, table

Rounds = list[dict[str, Any]]
_GENERATE = "`generate`"
# The work, our way, the other way and its title, and the target.
COMPARISONS = (
    ("`shared-bae`", "shared-bae", "stock shared-bae", "Stock", 8),
    ("`shared-textfooler`", "shared-textfooler", "stock shared-textfooler", "Stock", 8),
    ("`shared-iga`", "shared-iga", "stock shared-iga", "Stock", 5),
    ("`xai-greybox`", "xai-greybox", "stock shared-bae", "Stock BAE", 8),
    ("48 beams", "beams", "generate beams", _GENERATE, 4),
    ("48 beams", "beams", "CTranslate2 beams", "CTranslate2", 0.91),
    ("48 samples", "samples", "generate samples", _GENERATE, 8),
    ("`rl-paraphrase^mode='paper'`", "rl-paraphrase", "generate beams", "Its beams alone", 1.5),
)
ATTACKS = ("xai-greybox", "rl-paraphrase", "shared-bae", "shared-textfooler", "shared-iga")
_RESAMPLES = 10_000


def describe(rounds: dict[str, Rounds]) -> list[str]:
    header = ["Work", "Sentences × rounds", "Ours, s", "Against", "Its s", "Speed-up", "Target"]
    comparisons = [
        [
            work,
            f"{len(rounds[ours][0]['seconds'])} × {len(rounds[ours])}",
            median_and_range(_totals(rounds[ours])),
            title,
            median_and_range(_totals(rounds[theirs])),
            *_speed_up(rounds[theirs], rounds[ours], target),
        ]
        for work, ours, theirs, title, target in COMPARISONS
    ]
    same = [
        f"`{name}` {_agreeing(rounds[name], rounds[f'stock {name}'])}"
        for name in ATTACKS
        if f"stock {name}" in rounds
    ]
    profile = [[f"`{name}`", *_shares(rounds[name])] for name in ATTACKS]
    return [
        *table(header, comparisons),
        "",
        f"Sentences with the stock text and query count in every round: {', '.join(same)}.",
        "",
        "Where our time goes, over all rounds:",
        "",
        *table(["Attack", *PARTS, "All model calls"], profile),
    ]


def _totals(rounds: Rounds) -> list[float]:
    return [sum(own["seconds"]) for own in rounds]


def _speed_up(theirs: Rounds, ours: Rounds, target: float) -> list[str]:
    ratio = statistics.median(np.divide(_totals(theirs), _totals(ours)))
    slow, fast = (np.mean([own["seconds"] for own in way], axis=0) for way in (theirs, ours))
    drawn = np.random.default_rng(0).integers(len(slow), size=(_RESAMPLES, len(slow)))
    low, high = np.quantile(slow[drawn].sum(axis=1) / fast[drawn].sum(axis=1), [0.025, 0.975])
    verdict = "met" if ratio >= target else "missed"
    return [f"{ratio:.2f}× ({low:.2f}–{high:.2f})", f"{target}×, {verdict}"]


def _agreeing(ours: Rounds, theirs: Rounds) -> str:
    by_sentence = list(zip(*(own["outcomes"] for own in (*ours, *theirs)), strict=True))
    return f"{sum(len(set(map(tuple, own))) == 1 for own in by_sentence)}/{len(by_sentence)}"


def _shares(rounds: Rounds) -> list[str]:
    seconds = [sum(own["models"].get(part, 0) for own in rounds) for part in PARTS]
    return [f"{own / sum(_totals(rounds)):.0%}" for own in (*seconds, sum(seconds))]

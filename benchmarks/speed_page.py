"""The tables of speed.py. Each way's rounds hold its seconds and outcomes by sentence."""

from itertools import compress
from typing import Any

import numpy as np
from model_clock import PARTS
from results_page import median_and_range, table

Rounds = list[dict[str, Any]]
_GENERATE = "`generate`"
# The work, our way, the other way and its title.
COMPARISONS = (
    ("`shared-bae`", "shared-bae", "stock shared-bae", "Stock"),
    ("`shared-textfooler`", "shared-textfooler", "stock shared-textfooler", "Stock"),
    ("`shared-iga`", "shared-iga", "stock shared-iga", "Stock"),
    ("48 beams", "beams", "generate beams", _GENERATE),
    ("48 beams", "beams", "CTranslate2 beams", "CTranslate2"),
    ("48 samples", "samples", "generate samples", _GENERATE),
    ("`rl-paraphrase^mode='paper'`", "rl-paraphrase", "generate beams", "`generate`'s beams"),
)
ATTACKS = ("rl-paraphrase", "shared-bae", "shared-textfooler", "shared-iga")
_RESAMPLES = 10_000


def describe(rounds: dict[str, Rounds]) -> list[str]:
    header = ["Work", "Sentences × rounds", "Ours, s", "Against", "Its s", "Speed-up"]
    comparisons = []
    for work, our_way, their_way, title in COMPARISONS:
        # A misclassified sentence costs an attack nothing, which would flatter it beside a decoder.
        ours, theirs = (_seconds(rounds[way], rounds[our_way]) for way in (our_way, their_way))
        comparisons.append(
            [
                work,
                f"{ours.shape[1]} × {len(ours)}",
                median_and_range(ours.sum(axis=1)),
                title,
                median_and_range(theirs.sum(axis=1)),
                speed_up(theirs, ours),
            ]
        )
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


def _attacked(rounds: Rounds) -> list[bool]:
    return [isinstance(own, int) or own[0] != "skipped" for own in rounds[0]["outcomes"]]


def _seconds(rounds: Rounds, ours: Rounds) -> np.ndarray:
    """By round and sentence."""
    return np.array([own["seconds"] for own in rounds])[:, _attacked(ours)]


def speed_up(theirs: np.ndarray, ours: np.ndarray) -> str:
    ratio = np.median(theirs.sum(axis=1) / ours.sum(axis=1))
    slow, fast = theirs.mean(axis=0), ours.mean(axis=0)
    drawn = np.random.default_rng(0).integers(len(slow), size=(_RESAMPLES, len(slow)))
    low, high = np.quantile(slow[drawn].sum(axis=1) / fast[drawn].sum(axis=1), [0.025, 0.975])
    return f"{ratio:.2f}× ({low:.2f}–{high:.2f})"


def _agreeing(ours: Rounds, theirs: Rounds) -> str:
    by_sentence = list(
        compress(zip(*(own["outcomes"] for own in (*ours, *theirs)), strict=True), _attacked(ours))
    )
    return f"{sum(len(set(map(tuple, own))) == 1 for own in by_sentence)}/{len(by_sentence)}"


def _shares(rounds: Rounds) -> list[str]:
    seconds = [sum(own["models"].get(part, 0) for own in rounds) for part in PARTS]
    total = sum(sum(own["seconds"]) for own in rounds)
    return [f"{own / total:.0%}" for own in (*seconds, sum(seconds))]

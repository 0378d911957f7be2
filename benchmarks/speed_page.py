"""The tables of speed.py. A round holds each recipe's seconds and outcomes, by way and sentence."""

from typing import Any

import numpy as np
import pandas as pd
from model_clock import PARTS
from results_page import median_and_range, table
from sheets import READING

Rounds = list[dict[str, Any]]
OURS = ("xai-greybox", "rl-paraphrase")
BASELINES = ("shared-textfooler", "shared-bae", "shared-iga")
ALONE, IN_FLIGHT, STOCK, GENERATE = "One at a time", "In flight", "Stock", "`generate`"
_RESAMPLES = 10_000


def describe(rounds: Rounds) -> list[str]:
    def seconds(name: str, way: str) -> np.ndarray:
        return np.array([own[name][way]["seconds"] for own in rounds])

    def valid_a_minute(name: str, way: str) -> float:
        return 60 * valid[name] / np.median(seconds(name, way).mean(axis=1))

    valid, cells = _valid_rates(), []
    best_stock = max(valid_a_minute(name, STOCK) for name in BASELINES)
    for name, ways in rounds[0].items():
        rival = next((way for way in (STOCK, GENERATE) if way in ways), None)
        for way in ways:
            ours, yielded = way != rival, valid_a_minute(name, way)
            cells.append(
                [
                    f"`{name}`",
                    way,
                    median_and_range(seconds(name, way).mean(axis=1)),
                    _speed_up(seconds(name, rival), seconds(name, way)) if rival and ours else "",
                    f"{yielded:.2g}, or {yielded / best_stock:.1f}×" if way != GENERATE else "",
                ]
            )
    header = ["Recipe", "Way", "Seconds a sentence", "Speed-up", "Valid successes a minute"]
    same = ", ".join(f"`{name}` {_agreeing(rounds, name)}" for name in rounds[0])
    return [
        *table(header, cells),
        "",
        f"Rounds: {len(rounds)}. Sentences with the same text and query count in each way: {same}.",
        "",
        "Where the time goes, one at a time:",
        "",
        *table(["Recipe", *PARTS], [[f"`{name}`", *_shares(rounds, name)] for name in rounds[0]]),
    ]


def _valid_rates() -> pd.Series:
    rows = pd.read_csv(READING / "rows.csv").query("victim == 'hardened' and outcome != 'skipped'")
    rows = rows.query("budget == 48 and constraints == 'default'")
    grades = pd.read_csv(READING / "sheet.csv", index_col="id").grade
    return (rows.id.map(grades) == "V").groupby(rows.attack).mean()


def _speed_up(theirs: np.ndarray, ours: np.ndarray) -> str:
    ratio = np.median(theirs.sum(axis=1) / ours.sum(axis=1))
    slow, fast = theirs.mean(axis=0), ours.mean(axis=0)
    drawn = np.random.default_rng(0).integers(len(slow), size=(_RESAMPLES, len(slow)))
    low, high = np.quantile(slow[drawn].sum(axis=1) / fast[drawn].sum(axis=1), [0.025, 0.975])
    return f"{ratio:.1f}× ({low:.1f}–{high:.1f})"


def _agreeing(rounds: Rounds, name: str) -> str:
    runs = [own["outcomes"] for r in rounds for way, own in r[name].items() if way != GENERATE]
    same = [len(set(map(tuple, outcomes))) == 1 for outcomes in zip(*runs, strict=True)]
    return f"{sum(same)}/{len(same)}"


def _shares(rounds: Rounds, name: str) -> list[str]:
    alone = [own[name][ALONE] for own in rounds]
    total = sum(sum(own["seconds"]) for own in alone)
    return [f"{sum(own['models'].get(part, 0) for own in alone) / total:.0%}" for part in PARTS]

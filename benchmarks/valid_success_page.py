"""The tables of the blind reading, and the precision that reports quote."""

import json

import pandas as pd
from results_page import difference, share, table

from textattack_ext.config import ASSETS
from textattack_ext.results.statistics import compare_outcomes

RUN = ["victim", "budget", "constraints", "attack"]
_BASELINES = ["shared-textfooler", "shared-bae"]
_EXAMPLES_SHOWN = 10


def describe(rows: pd.DataFrame) -> list[str]:
    rows = rows[~rows.outcome.isin(["skipped", "error"])]
    header = ["Victim", "Budget", "Constraints", "Attack", "Untried", "Success", "Valid success"]
    runs = [
        [
            *map(str, run[:3]),
            f"`{run[3]}`",
            str(own.untried.sum()),
            share(own.grade.count(), len(own)),
            share(_valid(own), len(own)),
            *_precision(own),
        ]
        for run, own in rows.groupby(RUN, sort=False)
    ]
    baselines = dict(list(rows[rows.attack.isin(_BASELINES)].groupby("constraints", sort=False)))
    pooled = [[name, str(_valid(own)), *_precision(own)] for name, own in baselines.items()]
    fooled = {
        name: (own.grade == "V").groupby(own.example).any().to_dict()
        for name, own in baselines.items()
    }
    gain, p = difference(compare_outcomes(fooled["default"], fooled["paper"], seed=0))
    shown = rows[(rows.constraints == "default") & rows.grade.notna()]
    shown = shown.sample(_EXAMPLES_SHOWN, random_state=0)
    return [
        *table([*header, "Precision", "A / C / F"], runs),
        "",
        "TextFooler's and BAE's successes together:",
        "",
        *table(["Constraints", "Valid successes", "Precision", "A / C / F"], pooled),
        "",
        "Against the paper's constraints, the default ones change the share of examples with a",
        f"valid success of either by {gain} points (paired; McNemar p = {p}).",
        "",
        "Ten successes under the default constraints, drawn at random:",
        "",
        *table(
            ["Attack", "Original", "Rewrite", "Grade"],
            [[f"`{r.attack}`", r.original, r.rewrite, r.grade] for r in shown.itertuples()],
        ),
    ]


def write_precision(rows: pd.DataFrame) -> None:
    precision: dict[str, dict[str, dict[str, int]]] = {"default": {}, "paper": {}}
    for (constraints, attack), own in rows.groupby(["constraints", "attack"]):
        precision[constraints][attack] = {"valid": _valid(own), "of": int(own.grade.count())}
    content = json.dumps({"data": "Rotten Tomatoes", "precision": precision}, indent=2)
    (ASSETS / "blind_reading.json").write_text(content + "\n", encoding="utf-8")


def _valid(rows: pd.DataFrame) -> int:
    return int((rows.grade == "V").sum())


def _precision(rows: pd.DataFrame) -> list[str]:
    others = " / ".join(str((rows.grade == grade).sum()) for grade in "ACF")
    return [share(_valid(rows), rows.grade.count()), others]

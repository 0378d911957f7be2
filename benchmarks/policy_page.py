"""The tables that `policy.py` puts into docs/results.md."""

import json
from pathlib import Path
from statistics import fmean, median

import numpy as np
from candidate_sets import Row
from results_page import difference, share, table
from scipy import stats

from textattack_ext.analysis import describe_candidates
from textattack_ext.config import DECODERS, GateSettings
from textattack_ext.models.encoder import load_encoder
from textattack_ext.models.language_model import LanguageModel
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.statistics import compare_outcomes
from textattack_ext.training.settings import ESTIMATORS

COMPARISONS = (
    ("The paper's 359 review sentences", "Bundled", "reviews bundled", "reviews base"),
    (
        "Financial PhraseBank, polar rows; SST-2 victim",
        "Bundled",
        "transfer bundled",
        "transfer base",
    ),
    ("Financial PhraseBank", "Trained for it", "finance trained", "finance base"),
    ("TREC", "Trained for it", "trec trained", "trec base"),
)
SETS_DESCRIBED, EXAMPLES_SHOWN, STEPS_COMPARED = 12, 10, range(21, 51)
Outcomes = dict[int, bool]


def describe(rows: dict[str, list[Row]]) -> list[str]:
    sections = {
        "Against the base model": _gains(rows),
        "Against the warm start and BAE": _ablation(rows),
        "Estimators": _estimators(),
        "Decoders: our Table 1": _decoders(rows),
        "Training runs": _runs(),
        f"The bundled policy's first {EXAMPLES_SHOWN} guarded successes": _examples(rows),
    }
    return [line for title, table in sections.items() for line in (f"### {title}", "", *table, "")]


def _gains(rows: dict[str, list[Row]]) -> list[str]:
    cells = []
    for data, policy, trained, base in COMPARISONS:
        for mode, key in (("Off", "paper"), ("On", "guarded")):
            ours, theirs = _outcomes(rows[trained], key), _outcomes(rows[base], key)
            names = (data, policy) if key == "paper" else ("", "")
            cells.append([*names, mode, _rate(theirs), _rate(ours), *_difference(ours, theirs)])
    header = ["Data", "Policy", "Guard", "Base model", "Trained", "Gain, points", "McNemar p"]
    return table(header, cells)


def _ablation(rows: dict[str, list[Row]]) -> list[str]:
    bae = {r.example_id: r.succeeded for r in RunFolder("shared-bae").records() if r.attacked}
    cells = []
    for name, mode, key, theirs in (
        ("The warm start alone", "Off", "paper", _outcomes(rows["reviews warm"], "paper")),
        ("The warm start alone", "On", "guarded", _outcomes(rows["reviews warm"], "guarded")),
        ("`shared-bae`, budget 49", "Off", "paper", bae),
    ):
        ours = {i: won for i, won in _outcomes(rows["reviews bundled"], key).items() if i in theirs}
        cells.append([name, mode, _rate(theirs), _rate(ours), *_difference(ours, theirs)])
    return table(["Against", "Guard", "Its success", "Bundled", "Gain, points", "McNemar p"], cells)


def _estimators() -> list[str]:
    runs = {f"`{name}`": name for name in ESTIMATORS} | {"`reinforce`, rarity bonus": "policy"}
    logs = {
        name: list(map(json.loads, Path(folder, "log.jsonl").read_text().splitlines()))
        for name, folder in runs.items()
    }
    late = {
        name: [row for row in log if "kl" in row and row["step"] in STEPS_COMPARED]
        for name, log in logs.items()
    }
    rewards = {name: np.array([row["reward"] for row in rows]) for name, rows in late.items()}
    cells, first = [], next(iter(runs))
    for name, log in logs.items():
        before, after = (row for row in log if "validation" in row)
        gap = "–"
        if name != first:
            low, high = stats.ttest_rel(rewards[name], rewards[first]).confidence_interval()
            gap = f"{(low + high) / 2:+.2f} ({low:+.2f} to {high:+.2f})"
        entropy = f"{fmean(row['entropy'] for row in late[name]):.2f}"
        success = share(after["successes"], after["examples"])
        cells.append([name, f"{rewards[name].mean():.2f}", gap, entropy, success])
    start = ["None: the warm start", "", "", "", share(before["successes"], before["examples"])]
    header = ["Estimator", "Mean reward", f"Against {first}", "Entropy", "Validation success"]
    return table(header, [start, *cells])


def _decoders(rows: dict[str, list[Row]]) -> list[str]:
    encoder, language_model = load_encoder(GateSettings().similarity_model), LanguageModel.load()
    sample, cells = {row["id"] for row in rows["sampling base"]}, []
    for decoder in DECODERS:
        for policy in ("base", "bundled"):
            own = rows[f"{'reviews' if decoder == 'beam' else decoder} {policy}"]
            own = [row for row in own if row["id"] in sample]
            sets = [
                describe_candidates(row["candidates"], encoder, language_model)
                for row in own[:SETS_DESCRIBED]
                if row["candidates"]
            ]
            cells.append(
                [
                    f"`{decoder}`",
                    policy.title(),
                    *(_rate(_outcomes(own, key)) for key in ("paper", "guarded")),
                    *(
                        f"{fmean(getattr(described, measure) for described in sets):.0f}"
                        for measure in ("count", "distinct_bigrams", "clusters")
                    ),
                    f"{median(described.median_perplexity for described in sets):.0f}",
                ]
            )
    header = ["Decoder", "Policy", "Guard off", "Guard on", "Distinct texts", "Bigrams", "Clusters"]
    return table([*header, "Perplexity"], cells)


def _runs() -> list[str]:
    names = {
        "warm": "Bundled: search and warm start",
        "policy": "Bundled: policy gradient; queries include the row above",
        "finance-policy": "Financial PhraseBank, from the bundled policy",
        "trec-policy": "TREC, from the bundled policy",
    }
    cells = [
        [
            name,
            f"{run['seconds'] / 60:.0f}",
            f"{run['victim_queries']:,}",
            f"{run['surrogate_queries']:,}",
            f"{run['best']['stage']}, step {run['best']['step']}",
        ]
        for name, run in zip(names.values(), map(read_manifest, names), strict=True)
    ]
    return table(["Run", "Minutes", "Victim queries", "Surrogate queries", "Kept"], cells)


def _examples(rows: dict[str, list[Row]]) -> list[str]:
    found = [[row["original"], row["guarded"]] for row in rows["reviews bundled"] if row["guarded"]]
    return table(["Original", "Adversarial"], found[:EXAMPLES_SHOWN])


def _outcomes(rows: list[Row], key: str) -> Outcomes:
    return {row["id"]: bool(row[key]) for row in rows}


def _rate(outcomes: Outcomes) -> str:
    return share(sum(outcomes.values()), len(outcomes))


def _difference(ours: Outcomes, theirs: Outcomes) -> list[str]:
    return difference(compare_outcomes(ours, theirs, seed=0))

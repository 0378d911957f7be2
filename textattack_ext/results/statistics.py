"""Rates, intervals and paired tests over result rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from scipy import stats

from textattack_ext.results import figures
from textattack_ext.results.records import Record, successes_of, text_id

_RESAMPLES = 10_000


def proportion(hits: int, total: int) -> figures.Proportion:
    """A share with its 95% Wilson interval; null where there is nothing to count."""
    if not total:
        return {"count": 0, "of": 0, "rate": None, "interval": None}
    low, high = stats.binomtest(hits, total).proportion_ci(method="wilson")
    return {"count": hits, "of": total, "rate": hits / total, "interval": [float(low), float(high)]}


def success_rate(records: Sequence[Record], classes: Sequence[str]) -> figures.SuccessRate:
    attacked = Counter(record.label for record in records if record.attacked)
    successes = [record for record in records if record.succeeded]
    fooled = Counter(record.label for record in successes)
    success = proportion(len(successes), attacked.total())
    found_at = sorted(Counter(record.victim_queries for record in successes).items())
    found_by = accumulate(count for _, count in found_at)
    return {
        "attacked": attacked.total(),
        "successes": len(successes),
        "success_rate": success["rate"],
        "success_interval": success["interval"],
        "by_class": {name: proportion(fooled[i], attacked[i]) for i, name in enumerate(classes)},
        "curve": [
            (at, total / attacked.total())
            for (at, _), total in zip(found_at, found_by, strict=True)
        ],
    }


def attack_statistics(
    records: Sequence[Record], classes: Sequence[str]
) -> figures.AttackStatistics:
    """Queries and seconds are averaged over every attacked example, failures included."""
    outcomes = Counter(record.outcome for record in records)
    attacked = [record for record in records if record.attacked]
    successes = [record for record in attacked if record.succeeded]
    queries = [record.victim_queries for record in attacked]
    untried = Counter(record.untried for record in attacked)
    # Where nothing was tried, there is no accuracy under attack.
    all_untried = set(untried) == {True}
    return {
        **success_rate(records, classes),
        "untried": untried[True],
        "untried_unknown": untried[None],
        "mean_queries": _mean(queries),
        "median_queries": float(np.median(queries)) if queries else None,
        "mean_seconds": _mean(record.seconds for record in attacked),
        "mean_surrogate_queries": _mean(record.surrogate_queries for record in attacked),
        "mean_edit_distance": _mean(
            r.edit_distance for r in successes if r.edit_distance is not None
        ),
        "successes_per_original": _mean(r.succeeded + len(r.further_successes) for r in attacked),
        "accuracy_under_attack": proportion(
            len(attacked) - len(successes),
            0 if all_untried else len(attacked) + outcomes["skipped"],
        ),
        "outcomes": {str(outcome): count for outcome, count in outcomes.items()},
    }


def together(records: Iterable[Record], attack_count: int) -> list[Record]:
    """One row an example that every attack has finished: fooled by any, at the cost of all."""
    by_example = defaultdict(list)
    for record in records:
        by_example[record.example_id].append(record)
    combined = []
    for rows in by_example.values():
        if len(rows) < attack_count:
            continue
        # Keeping an error only where another attack succeeded would inflate the rate.
        first = min(
            rows, key=lambda r: (r.outcome != "error", not r.succeeded, r.edit_distance or 0)
        )
        found = {text_id(text): text for r in rows for text in successes_of(r)}
        untried = {row.untried for row in rows}
        combined.append(
            replace(
                first,
                untried=False if False in untried else None if None in untried else True,
                # The attacks share one clean prediction.
                victim_queries=1 + sum(row.victim_queries - 1 for row in rows),
                seconds=sum(row.seconds for row in rows),
                surrogate_queries=sum(row.surrogate_queries for row in rows),
                further_successes=list(found.values())[1:],
            )
        )
    return combined


def paired_test(
    first: Sequence[Record], second: Sequence[Record], seed: int
) -> figures.PairedTest | None:
    """`compare_outcomes` on the examples that both attacked."""
    ours, theirs = (
        {r.example_id: r.succeeded for r in rows if r.attacked} for rows in (first, second)
    )
    return compare_outcomes(ours, theirs, seed)


def compare_outcomes(
    first: Mapping[int, bool], second: Mapping[int, bool], seed: int
) -> figures.PairedTest | None:
    """The paired bootstrap of Dror et al. (2018), two-sided, on the examples that both have.

    McNemar's exact test is given too: the bootstrap is overconfident on a handful of examples.
    """
    differences = Counter(first[key] - second[key] for key in first if key in second)
    if not (total := differences.total()):
        return None
    wins, losses = differences[1], differences[-1]
    shares = np.array([wins, losses, differences[0]]) / total
    resampled = np.random.default_rng(seed).multinomial(total, shares, size=_RESAMPLES) @ [1, -1, 0]
    as_extreme = np.abs(resampled - (wins - losses)) >= abs(wins - losses)
    return {
        "examples": total,
        "difference": (wins - losses) / total,
        "interval": (np.percentile(resampled, [2.5, 97.5]) / total).tolist(),
        "bootstrap_p": float((as_extreme.sum() + 1) / (_RESAMPLES + 1)),
        "mcnemar_p": float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0,
    }


def paired_change(pairs: Sequence[tuple[bool, bool]]) -> figures.PairedChange:
    """How the share of true outcomes moves from the first of each pair to the second.

    The interval is that of Bonett and Price (2012), which has a width even where no pair differs.
    """
    counts, total = Counter(pairs), len(pairs)
    lost, gained = counts[True, False], counts[False, True]
    down, up = (lost + 1) / (total + 2), (gained + 1) / (total + 2)
    margin = stats.norm.ppf(0.975) * np.sqrt((up + down - (up - down) ** 2) / (total + 2))
    bounds = np.clip([up - down - margin, up - down + margin], -1, 1).tolist()
    return {
        "before": proportion(sum(first for first, _ in pairs), total),
        "after": proportion(sum(second for _, second in pairs), total),
        "change": (gained - lost) / total if total else None,
        "interval": bounds if total else None,
        "lost": lost,
        "gained": gained,
    }


def surrogate_table(records: Iterable[Record]) -> dict[str, figures.SurrogateFigures]:
    """The second paper's Equation 1, pooled over the data set."""
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for record in records:
        for name, tally in record.surrogates.items():
            for key, value in tally.items():
                totals[name][key] += value
    return {
        name: {
            "candidates": int(total["candidates"]),
            "fooled": int(total["fooled"]),
            "share_fooled": total["fooled"] / total["candidates"] if total["candidates"] else None,
            "mean_confidence": total["confidence"] / total["fooled"] if total["fooled"] else None,
        }
        for name, total in totals.items()
    }


def transfer_table(records: Iterable[Record]) -> dict[str, dict[str, figures.Proportion]]:
    """For each unseen model, the successes that fool it: in all, and by surrogates fooled."""
    verdicts: dict[str, dict[str, list[bool]]] = defaultdict(lambda: {"all": []})
    for record in records:
        for model, fooled in record.transfer.items():
            groups = ["all"] + (
                [] if record.surrogates_fooled is None else [str(record.surrogates_fooled)]
            )
            for group in groups:
                verdicts[model].setdefault(group, []).extend([] if fooled is None else [fooled])
    return {
        model: {
            group: proportion(sum(found), len(found)) for group, found in sorted(groups.items())
        }
        for model, groups in verdicts.items()
    }


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return float(np.mean(listed)) if listed else None

"""`summary.json`: a run's manifest with the statistics of its rows."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from textattack_ext.results import statistics
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.patterns import repeated_changes
from textattack_ext.results.records import Record, predicted_class

Summary = dict[str, Any]
_NOT_COPIED = ("clean", "notes", "training_queries", "begun_in_format_2")
_JUDGED_FIGURES = ("attacked", "successes", "success_rate", "success_interval", "by_class", "curve")


def summarise(manifest: dict[str, Any], records: Sequence[Record], judgement: Judgement) -> Summary:
    settings, classes = manifest["settings"], manifest["classes"]
    rows = {name: [r for r in records if r.attack == name] for name in settings["attacks"]}
    started = [name for name in rows if name not in manifest["not_started"]]
    working = [name for name in started if any(r.attacked for r in rows[name])] or started
    no_rate = judgement.why_no_rate(records)
    counted = {name: judgement.counted(own) for name, own in rows.items()}

    def figures(raw: list[Record], judged: list[Record]) -> dict[str, Any]:
        own = statistics.attack_statistics(judged, classes)
        read = sum(record.succeeded for record in raw if judgement.counted([record]))
        kept = {"label_kept": statistics.proportion(own["successes"], read)}
        return statistics.attack_statistics(raw, classes) | {
            "judged": None if no_rate else {key: own[key] for key in _JUDGED_FIGURES} | kept,
            "perplexity_ratio": judgement.median_perplexity_ratio(raw),
        }

    def together(by_attack: dict[str, list[Record]]) -> list[Record]:
        return statistics.together((r for name in working for r in by_attack[name]), len(working))

    def comparisons(by_attack: dict[str, list[Record]]) -> list[dict[str, Any]]:
        return [
            {"first": first, "second": second, **test}
            for first, second in combinations(started, 2)
            if (test := statistics.paired_test(by_attack[first], by_attack[second], seed))
        ]

    seed, clean = settings["seed"], [row for row in manifest["clean"] if row["probabilities"]]
    correct = sum(predicted_class(row["probabilities"]) == row["label"] for row in clean)
    faults = [r for r in records if no_rate or judgement.keeps_label(r, r.adversarial or "")]
    return {
        **{key: value for key, value in manifest.items() if key not in _NOT_COPIED},
        "seed": seed,
        "examples": len(manifest["clean"]),
        "finished": all(len(rows[name]) == len(manifest["clean"]) for name in started),
        "errors": sum(record.outcome == "error" for record in records),
        "clean_accuracy": statistics.proportion(correct, len(clean)),
        "judge": {
            "model": judgement.model,
            "revision": judgement.revision,
            "clean_accuracy": judgement.clean_accuracy(records),
            "why_no_rate": no_rate,
        },
        "attacks": {
            name: figures(own, counted[name])
            | {
                "error": manifest["not_started"].get(name),
                "notes": manifest["notes"].get(name, []),
                "training_queries": manifest["training_queries"].get(name),
                "surrogates": statistics.surrogate_table(own),
                "transfer": statistics.transfer_table(own),
            }
            for name, own in rows.items()
        },
        "all_attacks": figures(together(rows), together(counted)),
        "comparisons": comparisons(rows),
        "judged_comparisons": [] if no_rate else comparisons(counted),
        "repeated_changes": repeated_changes(faults, classes),
    }


def headline_rate(summary: Summary) -> float | None:
    """The success rate of all attacks together; None if nothing was attacked."""
    return summary["all_attacks"]["success_rate"]


def problems(summary: Summary) -> list[str]:
    """Why the run's figures are incomplete; empty if they are not."""
    found = [f"{name} could not start: {why}" for name, why in summary["not_started"].items()]
    if not summary["finished"]:
        found.append("The run is unfinished. The same command resumes it.")
    if summary["errors"]:
        found.append(
            f"Rows that ended in an error, and count neither as fooled nor as robust: "
            f"{summary['errors']}. The same command tries them again."
        )
    if not found and not summary["all_attacks"]["attacked"]:
        found.append("Nothing was left to attack: the victim misclassifies every example.")
    return found

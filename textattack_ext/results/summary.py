"""`summary.json`: a run's manifest with the statistics of its rows."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from textattack_ext.results import statistics
from textattack_ext.results.records import Record

Summary = dict[str, Any]
_NOT_COPIED = ("clean", "notes", "training_queries")


def summarise(manifest: dict[str, Any], records: Sequence[Record]) -> Summary:
    settings, classes = manifest["settings"], manifest["classes"]
    rows = {name: [r for r in records if r.attack == name] for name in settings["attacks"]}
    started = [name for name in rows if name not in manifest["not_started"]]
    attacks = {
        name: statistics.attack_statistics(own, classes)
        | {
            "error": manifest["not_started"].get(name),
            "notes": manifest["notes"].get(name, []),
            "training_queries": manifest["training_queries"].get(name),
            "surrogates": statistics.surrogate_table(own),
            "transfer": statistics.transfer_table(own),
        }
        for name, own in rows.items()
    }
    clean = [row for row in manifest["clean"] if row["probabilities"]]
    correct = sum(predicted_class(row["probabilities"]) == row["label"] for row in clean)
    working = [name for name in started if attacks[name]["attacked"]] or started
    combined = statistics.together((r for name in working for r in rows[name]), len(working))
    return {
        **{key: value for key, value in manifest.items() if key not in _NOT_COPIED},
        "seed": settings["seed"],
        "examples": len(manifest["clean"]),
        "finished": all(len(rows[name]) == len(manifest["clean"]) for name in started),
        "errors": sum(record.outcome == "error" for record in records),
        "clean_accuracy": statistics.proportion(correct, len(clean)),
        "attacks": attacks,
        "all_attacks": statistics.attack_statistics(combined, classes),
        "comparisons": [
            {"first": first, "second": second, **test}
            for first, second in combinations(started, 2)
            if (test := statistics.paired_test(rows[first], rows[second], settings["seed"]))
        ],
    }


def predicted_class(probabilities: Sequence[float]) -> int:
    return max(range(len(probabilities)), key=probabilities.__getitem__)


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

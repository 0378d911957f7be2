"""`summary.json`: a run's manifest with the statistics of its rows."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from textattack_ext.config import ASSETS, BUNDLED_POLICY
from textattack_ext.results import figures, findings, statistics
from textattack_ext.results.faults import given_grade, shows_a_fault
from textattack_ext.results.grades import Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.kinds import KINDS, NOISE, kind_of
from textattack_ext.results.manifest import FORMAT_VERSION, Manifest, RunDescription, this_release
from textattack_ext.results.patterns import repeated_changes
from textattack_ext.results.records import Record, repeats_needed

BLIND_READING = ASSETS / "blind_reading.json"
# A `RunSummary` as plain JSON values.
Summary = dict[str, Any]


class RunSummary(RunDescription):
    seed: int
    examples: int
    finished: bool
    # Rows that ended in an error.
    errors: int
    # Examples that were skipped because a chat victim named no class for the original.
    without_class: int
    # Whether the budget left too few repeats to tell the successes from a random victim's.
    unconfirmed: bool
    clean_accuracy: figures.Proportion
    kinds: dict[str, figures.KindFigures]
    attacks: dict[str, figures.AttackFigures]
    all_attacks: figures.Figures
    # None unless the run has both noise and other attacks.
    without_noise: figures.Figures | None
    comparisons: list[figures.Comparison]
    repeated_changes: list[figures.RepeatedChange]
    # The sheets of grades that are stored with the run.
    readers: int
    judge: figures.JudgeFigures
    judged_comparisons: list[figures.Comparison]


def summarise(
    manifest: Manifest, records: Sequence[Record], judgement: Judgement, grades: Grades
) -> RunSummary:
    settings, classes = manifest.settings, manifest.classes
    rows = {name: [r for r in records if r.attack == name] for name in settings.attacks}
    started = [name for name in rows if name not in manifest.not_started]
    working = [name for name in started if any(r.attacked for r in rows[name])] or started
    no_rate = judgement.why_no_rate(records)
    judged_rows = {name: judgement.counted(rows[name]) for name in rows}

    def figures_of(names: Sequence[str]) -> dict[str, Any]:
        combined, judged = (
            statistics.together([r for name in names for r in by_attack[name]], len(names))
            for by_attack in (rows, judged_rows)
        )
        successes = defaultdict(list)
        for record in (r for name in names for r in rows[name] if r.succeeded):
            successes[record.example_id].append(record)
        counted = statistics.attack_statistics(combined, classes)
        fooled = [successes[record.example_id] for record in combined if record.succeeded]
        return {
            **counted,
            "graded": grades.figures(fooled, counted["attacked"]),
            "judge_graded": judgement.as_reader().figures(fooled, counted["attacked"]),
            "judged": None if no_rate else judgement.figures(combined, judged, classes),
            "perplexity_ratio": judgement.median_perplexity_ratio(combined),
        }

    def comparisons(by_attack: Mapping[str, list[Record]]) -> list[figures.Comparison]:
        return [
            {"first": first, "second": second, **test}
            for first, second in combinations(started, 2)
            if (test := statistics.paired_test(by_attack[first], by_attack[second], settings.seed))
        ]

    def stands(record: Record) -> bool:
        if grade := given_grade(record, judgement, grades):
            return shows_a_fault(grade, record.attack)
        return bool(no_rate or judgement.keeps_label(record, record.adversarial or ""))

    def kind_figures(kind: str, names: Sequence[str]) -> dict[str, Any]:
        own = [record for name in names for record in rows[name]]
        counted = {r.example_id for r in statistics.together(own, len(names)) if r.attacked}
        successes = [r for r in own if r.succeeded and r.example_id in counted]
        standing = [record for record in successes if stands(record)]
        return figures_of(names) | {
            "attacks": names,
            "clearest": findings.clearest(
                standing, lambda record: bool(given_grade(record, judgement, grades))
            ),
            "confused_classes": findings.confused_classes(standing, manifest),
            "recurring_words": findings.recurring_words(standing),
            "sources": findings.noise_sources(successes, len(counted)) if kind == NOISE else {},
        }

    kinds = {kind: [name for name in working if kind_of(name) == kind] for kind in KINDS}
    not_noise = [name for name in working if name not in kinds[NOISE]]
    repeats = [record.repeats for record in records if record.repeats is not None]
    verdicts = manifest.clean_verdicts()
    skipped = {record.example_id for record in records if record.outcome == "skipped"}
    return RunSummary.model_validate(
        manifest.model_dump(exclude={*Manifest.model_fields} - {*RunDescription.model_fields})
        | {
            "seed": settings.seed,
            "requests": manifest.requests + judgement.requests,
            "examples": len(manifest.clean),
            "finished": all(len(rows[name]) == len(manifest.clean) for name in started),
            "errors": sum(record.outcome == "error" for record in records),
            "without_class": sum(r.id in skipped and not r.probabilities for r in manifest.clean),
            "unconfirmed": bool(repeats) and sum(repeats) < repeats_needed(manifest.answers),
            "clean_accuracy": statistics.proportion(sum(verdicts), len(verdicts)),
            "kinds": {kind: kind_figures(kind, names) for kind, names in kinds.items() if names},
            "attacks": {
                name: figures_of([name])
                | {
                    "error": manifest.not_started.get(name),
                    "notes": manifest.notes.get(name, []),
                    "training_queries": manifest.training_queries.get(name),
                    "blind_reading": _blind_reading(manifest, name),
                    "surrogates": statistics.surrogate_table(rows[name]),
                    "transfer": statistics.transfer_table(rows[name]),
                }
                for name in rows
            },
            "all_attacks": figures_of(working),
            "without_noise": figures_of(not_noise) if not_noise and kinds[NOISE] else None,
            "comparisons": comparisons(rows),
            "repeated_changes": repeated_changes(filter(stands, records), classes),
            "readers": len(grades.sheets),
            "judge": {
                "model": judgement.model,
                "revision": judgement.revision,
                "clean_accuracy": judgement.clean_accuracy(records),
                "why_no_rate": no_rate,
            },
            "judged_comparisons": [] if no_rate else comparisons(judged_rows),
        }
    )


def _blind_reading(manifest: Manifest, attack: str) -> figures.BlindReading | None:
    """The project's own measure of a recipe. It says nothing of older searches or of options."""
    if attack == "rl-paraphrase" and manifest.settings.policy not in (None, BUNDLED_POLICY):
        return None
    measured = json.loads(BLIND_READING.read_bytes())
    counts = measured["precision"].get(manifest.settings.gates.constraints, {}).get(attack)
    if manifest.written_in_format != FORMAT_VERSION or not (counts and counts["of"]):
        return None
    return {**statistics.proportion(counts["valid"], counts["of"]), "data": measured["data"]}


def headline_rate(summary: Summary) -> float | None:
    """The success rate of all attacks together; None if nothing was attacked."""
    return summary["all_attacks"]["success_rate"]


def rate_among_tried(summary: Summary) -> float | None:
    """The headline rate without the untried examples, which can only lower it."""
    together = summary["all_attacks"]
    tried = together["attacked"] - together["untried"]
    return together["successes"] / tried if tried else None


def problems(summary: Summary) -> list[str]:
    """Why the run's figures cannot be relied on; empty if they can."""
    found = [f"{name} could not start: {why}" for name, why in summary["not_started"].items()]
    together, release = summary["all_attacks"], summary["release"]
    again = "The same command" + ("" if release == this_release() else f", in release {release},")
    found += [counts["stopped"] for counts in summary["requests"] if counts["stopped"]]
    if not summary["finished"]:
        found.append(f"The run is unfinished. {again} resumes it.")
    if summary["errors"]:
        found.append(
            "Attempts that ended in an error, and count neither for the model nor against it: "
            f"{summary['errors']}. {again} tries them again."
        )
    if summary["inconsistent_victim"]:
        found.append(
            "The victim is inconsistent: it gave the same text different answers. "
            "Switch off its dropout or sampling, and run again into a new folder."
        )
    if summary["unconfirmed"]:
        found.append(
            "The budget left too few queries to send the successes again, so the victim may be "
            "answering at random. Raise --query-budget."
        )
    if summary["without_class"] > summary["examples"] / 2:
        found.append(
            "The victim named no class for most of the sample. Check the prompt, classes and "
            "max_tokens in its file, and run again into a new folder."
        )
    if summary["mostly_not_english"]:
        found.append("Most of the sample seems not to be English, which the attacks need.")
    if together["attacked"] and together["untried"] == together["attacked"]:
        found.append(
            "Every attacked example is untried: no rewrite reached the victim. Each row gives "
            "its reason. Try a larger --query-budget, other attacks or longer English texts."
        )
    if not found and not together["attacked"]:
        found.append("Nothing was left to attack: the victim misclassifies every example.")
    return found

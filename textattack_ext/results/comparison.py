"""Two runs over the same examples, and whether the second model is worse."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, Field
from scipy import stats

from textattack_ext.results import pairing
from textattack_ext.results.figures import PairedChange
from textattack_ext.results.folder import CHECK_FORMAT_VERSION
from textattack_ext.results.manifest import this_release
from textattack_ext.results.pairing import Run
from textattack_ext.results.records import Record, is_right
from textattack_ext.results.statistics import paired_change

# At most this share of comparisons call a model worse that is not.
FALSE_ALARM_RATE = 0.05


class AccuracyTest(PairedChange):
    # McNemar's exact test, one-sided.
    p: float
    worse: bool
    # By the same test, the other way round.
    better: bool


class AttackChange(BaseModel):
    # On the examples that both models get right. There, `gained` are the newly fooled.
    success_rate: PairedChange
    accuracy_under_attack: AccuracyTest


class ComparedRun(BaseModel):
    folder: str
    victim: str
    examples: int


class ComparisonSummary(BaseModel):
    format_version: int = CHECK_FORMAT_VERSION
    release: str = Field(default_factory=this_release)
    old: ComparedRun
    new: ComparedRun
    examples: int
    clean_accuracy: AccuracyTest
    attacks: dict[str, AttackChange]
    # None where there is only one attack.
    all_attacks: AttackChange | None
    # Examples that are newly misclassified, or that some attack newly fools.
    newly_failing: int
    # A test fails at this p or below.
    threshold: float
    # The fewest examples that can fail a test.
    fewest_to_fail: int
    differences: list[str]
    problems: list[str]
    verdict: Literal["worse", "not_shown_worse", "inconclusive"]


def compare_runs(
    old: Run, new: Run, problems: Sequence[str]
) -> tuple[ComparisonSummary, list[Record]]:
    """The summary, and the new run's rows that newly fail. `problems` are those of either run."""
    attacks, keys = pairing.shared_attacks(old, new), pairing.shared_examples(old, new)
    examples = [(old.examples[key], new.examples[key]) for key in keys]
    tests = 1 + len(attacks) + (len(attacks) > 1)
    threshold = FALSE_ALARM_RATE / tests

    def test(pairs: Sequence[tuple[bool, bool]]) -> AccuracyTest:
        change = paired_change(pairs)
        moved = change["lost"], change["gained"]
        p, reverse = (float(stats.binom.sf(count - 1, sum(moved), 0.5)) for count in moved)
        return {**change, "p": p, "worse": p <= threshold, "better": reverse <= threshold}

    def attack_change(names: Sequence[str]) -> AttackChange:
        both = [(_outcome(before, names), _outcome(after, names)) for before, after in examples]
        both = [pair for pair in both if None not in pair]
        fooled = [(a == "fooled", b == "fooled") for a, b in both if "wrong" not in (a, b)]
        return AttackChange(
            success_rate=paired_change(fooled),
            # A success rate would fall for a model that gets its weak examples wrong outright.
            accuracy_under_attack=test([(a == "right", b == "right") for a, b in both]),
        )

    clean = [(_is_right(before, old), _is_right(after, new)) for before, after in examples]
    clean_accuracy = test([(a, b) for a, b in clean if a is not None and b is not None])
    by_attack = {name: attack_change([name]) for name in attacks}
    together = attack_change(attacks) if len(attacks) > 1 else None
    changes = [*by_attack.values(), *([together] if together else [])]
    tested = [clean_accuracy, *(change.accuracy_under_attack for change in changes)]

    failing: list[Record] = []
    for (before, after), verdicts in zip(examples, clean, strict=True):
        if verdicts == (True, False):
            failing.append(max(after.values(), key=lambda row: row.outcome == "skipped"))
        failing += [
            after[name]
            for name in attacks
            if (_outcome(before, [name]), _outcome(after, [name])) == ("right", "fooled")
        ]

    fewest, problems = math.ceil(-math.log2(threshold)), list(problems)
    if any(t["before"]["of"] < fewest and t["lost"] > t["gained"] for t in tested):
        problems.append(
            f"An accuracy fell, but on fewer than {fewest} examples, which are too few to test. "
            "Raise --num-examples."
        )
    for name in attacks:
        # An untried example counts as withstood, so a model could gain by answering no rewrite.
        rows = [(a[name], b[name]) for a, b in examples if name in a and name in b]
        tried = test([(not a.untried, not b.untried) for a, b in rows if a.attacked and b.attacked])
        if tried["worse"]:
            problems.append(
                f"{name} left {tried['lost']} examples untried in {new.name} that it tried in "
                f"{old.name}. Their rows give the reason."
            )
    differences = pairing.differences(old, new)
    worse = any(t["worse"] for t in tested) and not differences
    summary = ComparisonSummary(
        old=_described(old),
        new=_described(new),
        examples=len(examples),
        clean_accuracy=clean_accuracy,
        attacks=by_attack,
        all_attacks=together,
        newly_failing=len({record.example_id for record in failing}),
        threshold=threshold,
        fewest_to_fail=fewest,
        differences=differences,
        problems=problems,
        verdict="worse"
        if worse
        else "inconclusive"
        if differences or problems
        else "not_shown_worse",
    )
    return summary, failing


def _outcome(rows: Mapping[str, Record], attacks: Sequence[str]) -> str | None:
    """Of one example under these attacks; None if an attempt is missing or ended in an error."""
    outcomes = {rows[name].outcome if name in rows else "error" for name in attacks}
    if "error" in outcomes:
        return None
    return "wrong" if "skipped" in outcomes else "fooled" if "success" in outcomes else "right"


def _is_right(rows: Mapping[str, Record], run: Run) -> bool | None:
    for row in rows.values():
        if row.original_probabilities:
            return is_right(row.original_probabilities, row.label, run.manifest.answers)
    # A chat model that names no class is not right either.
    return False if any(row.outcome == "skipped" for row in rows.values()) else None


def _described(run: Run) -> ComparedRun:
    victim = run.manifest.settings.victim
    return ComparedRun(folder=run.name, victim=victim, examples=len(run.examples))

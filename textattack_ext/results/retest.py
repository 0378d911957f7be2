"""What became of a run's successes on another version of the model."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from textattack_ext.results.folder import CHECK_FORMAT_VERSION
from textattack_ext.results.kinds import KINDS, kind_of
from textattack_ext.results.manifest import this_release
from textattack_ext.results.records import Answers, StoredText
from textattack_ext.results.request_counts import RequestCounts

Status = Literal["fixed", "still_failing", "original_now_wrong", "error"]


class RetestRow(BaseModel):
    """One distinct success, with the new model's answers."""

    # Every attack that found this text.
    attacks: list[str]
    example_id: int
    original: StoredText
    adversarial: StoredText
    # The index of the true class among the new model's.
    label: int
    status: Status
    reason: str | None = None
    original_probabilities: list[float] | None
    adversarial_probabilities: list[float] | None


class RetestCounts(BaseModel):
    retested: int
    fixed: int
    still_failing: int
    original_now_wrong: int
    errors: int
    # Still failing or with the original now wrong, over all. An error counts as neither.
    failing_rate: float | None

    @classmethod
    def of(cls, rows: Sequence[RetestRow]) -> "RetestCounts":
        counts = Counter(row.status for row in rows)
        failing = counts["still_failing"] + counts["original_now_wrong"]
        return cls(
            retested=len(rows),
            fixed=counts["fixed"],
            still_failing=counts["still_failing"],
            original_now_wrong=counts["original_now_wrong"],
            errors=counts["error"],
            failing_rate=failing / len(rows) if rows else None,
        )


class RetestSummary(RetestCounts):
    format_version: int = CHECK_FORMAT_VERSION
    release: str = Field(default_factory=this_release)
    run: str
    run_victim: str
    victim: str
    classes: list[str]
    answers: Answers
    victim_queries: int
    requests: list[RequestCounts]
    # Successes that readers graded as no fault, or a trusted judge did.
    left_out: int
    # Successes that were retested although the judge speaks against them.
    doubted_by_judge: int
    # Why a retest of nothing is no pass.
    problems: list[str]
    kinds: dict[str, RetestCounts]


def counts_by_kind(rows: Sequence[RetestRow]) -> dict[str, RetestCounts]:
    by_kind = {kind: [row for row in rows if kind in map(kind_of, row.attacks)] for kind in KINDS}
    return {kind: RetestCounts.of(own) for kind, own in by_kind.items() if own}

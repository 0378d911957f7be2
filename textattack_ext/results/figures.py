"""The parts of `summary.json`. docs/report.md defines each figure."""

# Before Python 3.12, pydantic checks only this one.
from typing_extensions import TypedDict

from textattack_ext.results.records import StoredText


class Proportion(TypedDict):
    count: int
    of: int
    rate: float | None
    interval: list[float] | None


class SuccessRate(TypedDict):
    attacked: int
    successes: int
    success_rate: float | None
    success_interval: list[float] | None
    by_class: dict[str, Proportion]
    # Each query count at which the success rate rises, with the rate reached.
    curve: list[tuple[int, float]]


class AttackStatistics(SuccessRate):
    untried: int
    # Failed rows of an earlier release, which may or may not be untried.
    untried_unknown: int
    mean_queries: float | None
    median_queries: float | None
    mean_seconds: float | None
    mean_surrogate_queries: float | None
    mean_edit_distance: float | None
    successes_per_original: float | None
    accuracy_under_attack: Proportion
    outcomes: dict[str, int]


class JudgedFigures(SuccessRate):
    label_kept: Proportion


class GradedFigures(TypedDict):
    # Valid successes over graded ones.
    precision: Proportion
    # Valid successes over attacked examples; an estimate while some are ungraded.
    valid_rate: float | None
    valid_interval: list[float] | None
    ungraded: int
    # By letter: how many successes have that grade.
    grades: dict[str, int]


class Figures(AttackStatistics):
    graded: GradedFigures | None
    # The same figures, from the grades of a judge.
    judge_graded: GradedFigures | None
    judged: JudgedFigures | None
    perplexity_ratio: float | None


class BlindReading(Proportion):
    data: str


class SurrogateFigures(TypedDict):
    candidates: int
    fooled: int
    share_fooled: float | None
    mean_confidence: float | None


class AttackFigures(Figures):
    # Why it could not start.
    error: str | None
    notes: list[str]
    training_queries: int | None
    blind_reading: BlindReading | None
    surrogates: dict[str, SurrogateFigures]
    transfer: dict[str, dict[str, Proportion]]


class ClearExample(TypedDict):
    attack: str
    example_id: int
    original: StoredText
    adversarial: StoredText | None


class Confusion(TypedDict):
    true: str
    # None for a multi-label model, which drops the true tag.
    answer: str | None
    examples: int


class RecurringWord(TypedDict):
    # One side has a single entry. The other has what went with it, commonest first.
    old: list[str]
    new: list[str]
    examples: int


class KindFigures(Figures):
    attacks: list[str]
    clearest: list[ClearExample]
    confused_classes: list[Confusion]
    recurring_words: list[RecurringWord]
    # Empty except for noise.
    sources: dict[str, Proportion]


class PairedTest(TypedDict):
    examples: int
    difference: float
    interval: list[float]
    bootstrap_p: float
    mcnemar_p: float


class Comparison(PairedTest):
    first: str
    second: str


class PairedChange(TypedDict):
    before: Proportion
    after: Proportion
    change: float | None
    interval: list[float] | None
    # The examples that count before and not after, and the reverse.
    lost: int
    gained: int


class RepeatedChange(TypedDict):
    old: str
    new: str
    examples: int
    classes: list[str]
    attacks: list[str]


class JudgeFigures(TypedDict):
    model: str | None
    revision: str | None
    clean_accuracy: Proportion
    why_no_rate: str | None

"""What an independent judge read in a run's texts, and the rows as they then count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from textattack_ext.results import statistics
from textattack_ext.results.figures import JudgedFigures, Proportion
from textattack_ext.results.grades import Grade, GradedSheet, Grades
from textattack_ext.results.records import Record, StoredText, pair_id, successes_of, text_id
from textattack_ext.results.request_counts import RequestCounts

MIN_CLEAN_ACCURACY = 0.8


@dataclass(kw_only=True)
class Judgement:
    """The content of `judge.json`."""

    format_version: int = 1
    model: str | None = None
    # The hub revision, or a digest of the files.
    revision: str | None = None
    # Why the default judge of releases 0.3.0 and 0.4.0 could not serve.
    refusal: str | None = None
    # By text id: the class that the judge read.
    labels: dict[str, int] = field(default_factory=dict)
    # By `pair_id`: the grade of each success, from a judge that grades. It needs no `labels`.
    grades: dict[str, Grade] = field(default_factory=dict)
    # By `pair_id`. Null where a side has no tokens.
    perplexity_ratios: dict[str, float | None] = field(default_factory=dict)
    # Of a chat model.
    requests: list[RequestCounts] = field(default_factory=list)

    @property
    def reads_labels(self) -> bool:
        """False without a judge, and for one that only grades."""
        return bool(self.model and (self.labels or not (self.grades or self.requests)))

    def as_reader(self) -> Grades:
        sheet = GradedSheet(digest="", grades=self.grades)
        return Grades(sheets={"judge": sheet} if self.grades else {})

    def clean_accuracy(self, records: Iterable[Record]) -> Proportion:
        verdicts = {r.example_id: self._reads_label(r, r.original) for r in records}
        known = [verdict for verdict in verdicts.values() if verdict is not None]
        return statistics.proportion(sum(known), len(known))

    def is_accurate(self, records: Iterable[Record]) -> bool:
        return (self.clean_accuracy(records)["rate"] or 0) >= MIN_CLEAN_ACCURACY

    def why_no_rate(self, records: Sequence[Record]) -> str | None:
        if self.refusal:
            return self.refusal
        if not self.model:
            return "No judge has read this run."
        if not self.reads_labels:
            return "The judge gave grades, and read no labels."
        unread = "The judge has not read every row. `textattack-ext judge DIR` continues."
        if not records or any(text_id(r.original) not in self.labels for r in records):
            return unread
        if not self.is_accurate(records):
            clean = self.clean_accuracy(records)
            return (
                f"The judge {self.model} reads only {clean['count']} of {clean['of']} clean texts "
                f"correctly, under {MIN_CLEAN_ACCURACY:.0%}. Make a judge of another architecture "
                "than the victim's with `textattack-ext fit`, and pass it to "
                "`textattack-ext judge DIR --judge MODEL`."
            )
        missing = any(text_id(t) not in self.labels for r in records for t in successes_of(r))
        return unread if missing else None

    def keeps_label(self, record: Record, text: StoredText) -> bool | None:
        """None where the judge misreads the original, or has not read both."""
        return (
            self._reads_label(record, text) if self._reads_label(record, record.original) else None
        )

    def counted(self, records: Iterable[Record]) -> list[Record]:
        """The rows whose original the judge reads, with a success that changed it as a failure."""
        return [
            replace(record, outcome="failure", adversarial=None, further_successes=[])
            if record.adversarial and not self.keeps_label(record, record.adversarial)
            else record
            for record in records
            if self._reads_label(record, record.original)
        ]

    def figures(
        self, records: Iterable[Record], counted: Sequence[Record], classes: Sequence[str]
    ) -> JudgedFigures:
        """`counted` are the same rows as they count for this judge."""
        rate = statistics.success_rate(counted, classes)
        read = sum(r.succeeded for r in records if self._reads_label(r, r.original))
        return {**rate, "label_kept": statistics.proportion(rate["successes"], read)}

    def perplexity_ratio(self, record: Record) -> float | None:
        return self.perplexity_ratios.get(pair_id(record)) if record.adversarial else None

    def median_perplexity_ratio(self, records: Iterable[Record]) -> float | None:
        ratios = [ratio for r in records if (ratio := self.perplexity_ratio(r)) is not None]
        return float(np.median(ratios)) if ratios else None

    def _reads_label(self, record: Record, text: StoredText) -> bool | None:
        label = self.labels.get(text_id(text))
        return None if label is None else label == record.label

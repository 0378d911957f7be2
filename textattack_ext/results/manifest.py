"""`run.json`: what went into a run, and what it learned of the victim before attacking."""

from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from textattack_ext.results.records import Answers, is_right
from textattack_ext.results.request_counts import RequestCounts

FORMAT_VERSION = 4


def this_release() -> str:
    return version("textattack-ext")


def model_name(model: object) -> str:
    """How a model that was given as an object is recorded."""
    if isinstance(model, str | Path):
        return str(model)
    return getattr(model, "__qualname__", type(model).__qualname__)


class _Stored(BaseModel):
    # Fields that are not named here, such as those of an earlier release, are kept.
    model_config = ConfigDict(extra="allow")


class RunGates(_Stored):
    """The run's `GateSettings`."""

    constraints: str
    similarity_model: str


class RunSettings(_Stored):
    """The `BenchmarkSettings` that decide the results."""

    victim: str
    data: str
    attacks: list[str]
    query_budget: int
    seed: int
    gates: RunGates
    surrogates: list[str] = []
    policy: str | None = None
    keep_words: list[str] = []
    text_columns: list[str] = []
    label_column: str | int | None = None
    label_map: dict[str, str] = {}
    # As the user gave them: a name or an index.
    source_class: str | int | None = None
    target_class: str | int | None = None


class CleanPrediction(BaseModel):
    id: int
    label: int
    # None where the victim gave no answer.
    probabilities: list[float] | None


class RunDescription(_Stored):
    """The part of the manifest that the summary repeats."""

    format_version: int = FORMAT_VERSION
    # The format of the files on disk, which are never upgraded in place.
    written_in_format: int = FORMAT_VERSION
    release: str = Field(default_factory=this_release)
    settings: RunSettings
    # By file: a digest of its content.
    digests: dict[str, str] = {}
    # By model: its hub revision.
    models: dict[str, str] = {}
    # Every model that shaped a row, and so cannot judge it.
    models_used: list[str] = []
    versions: dict[str, str] = {}
    classes: list[str]
    columns: list[str]
    answers: Answers = "probabilities"
    # Whether the victim was seen to answer one text in two ways.
    inconsistent_victim: bool = False
    # Of the data file; None where that is unknown or the file is not text.
    encoding: str | None = None
    # A sentence for each row of the data that could not be used.
    rows_left_out: list[str] = []
    # Rows that repeat an earlier row's text, and so were not sampled.
    duplicates: int = 0
    mostly_not_english: bool = False
    # Sentences for the top of the report.
    warnings: list[str] = []
    # By attack: why it could not start.
    not_started: dict[str, str] = {}
    # To chat endpoints. The judge's are stored with its judgement.
    requests: list[RequestCounts] = []


class Manifest(RunDescription):
    # Both by attack. Training queries are None where they are unknown.
    notes: dict[str, list[str]] = {}
    training_queries: dict[str, int | None] = {}
    # The sample, in its order.
    clean: list[CleanPrediction]

    @property
    def of_this_release(self) -> bool:
        return (self.release, self.written_in_format) == (this_release(), FORMAT_VERSION)

    def clean_verdicts(self) -> list[bool]:
        """Whether the victim is right, for each example that it answered."""
        return [
            is_right(row.probabilities, row.label, self.answers)
            for row in self.clean
            if row.probabilities
        ]

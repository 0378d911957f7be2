"""What a user hands to `train`, read and checked: models, labelled texts and rewrite pairs."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from textattack_ext.config import SURROGATE_PRESETS, SurrogateSpec
from textattack_ext.data import Example, Table, tables
from textattack_ext.data.columns import column_key
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.records import fields_of
from textattack_ext.text.alignment import changed_fields
from textattack_ext.training.settings import TrainSettings
from textattack_ext.victims.loading import same_model
from textattack_ext.victims.surrogates import (
    Surrogate,
    SurrogateSource,
    checked_source,
    load_surrogate,
    name_of,
)

_VALIDATION_SHARE = 0.2
# With fewer, the victim might well misclassify them all.
_FEWEST_VALIDATED = 6
_PAIR_COLUMNS = (("source", "target"), ("original", "text"), ("original", "adversarial"))


def load_surrogates(
    sources: Sequence[SurrogateSource],
    classes: Sequence[str],
    victim: str | None,
    reading: ReadOptions,
) -> list[Surrogate]:
    """A model of the default preset gets its prompt, and "default" stands for all of them."""
    usual = {spec.model: spec for spec in SURROGATE_PRESETS["default"]}
    loaded = []
    for source in sources:
        for checked in usual.values() if source == "default" else [checked_source(source)]:
            name = name_of(checked)
            # Its queries would go uncounted.
            if same_model(name, victim):
                if source == "default":
                    continue
                raise InputError(f"The surrogate {name} is the victim.")
            spec = usual.get(name, checked) if checked == SurrogateSpec(name) else checked
            if (surrogate := load_surrogate(spec, classes, "--surrogates", reading)) is None:
                raise InputError(
                    f"The surrogate {name} lacks some of the classes {', '.join(classes)}. "
                    "If they are only numbered, name them with --classes."
                )
            loaded.append(surrogate)
    return loaded


def split(
    examples: Sequence[Example], held_out: Sequence[Example] | None, settings: TrainSettings
) -> tuple[list[Example], list[Example]]:
    """Shuffled training and validation examples, with no text in both."""
    random = np.random.default_rng(settings.seed)
    training = [examples[index] for index in random.permutation(len(examples))]
    if held_out is None:
        share = math.ceil(_VALIDATION_SHARE * len(training))
        held_out = training[: min(share, validation_size(settings) or share)]
    else:
        held_out = [held_out[index] for index in random.permutation(len(held_out))]
    seen = {example.text for example in held_out}
    return [example for example in training if example.text not in seen], list(held_out)


def validation_size(settings: TrainSettings) -> int | None:
    """Under a tight limit, a smaller validation leaves time and queries to learn with."""
    affordable = []
    if settings.validation_examples and settings.minutes:
        affordable.append(2 * settings.minutes)
    if settings.max_victim_queries:
        affordable.append(settings.max_victim_queries / (8 * (settings.candidates + 1)))
    if not affordable:
        return settings.validation_examples
    size = max(math.ceil(min(affordable)), _FEWEST_VALIDATED)
    return min(size, settings.validation_examples or size)


def read_pairs(source: str | Path, encoding: str | None = None) -> list[list[str]]:
    """Sentences with their rewrites: a benchmark's successes, or the rows of a file."""
    path = Path(source).expanduser()
    if path.is_dir():
        run = RunFolder(path)
        run.manifest()
        texts = [
            (tuple(fields_of(record.original).values()), tuple(fields_of(found).values()))
            for record in run.records()
            if record.adversarial
            for found in (record.adversarial, *record.further_successes)
        ]
        pairs = [list(pair) for old, new in texts for pair in changed_fields(old, new)]
    else:
        header, *rows = tables.read_rows(path, encoding)
        names = [column_key(cell) for cell in header.cells]
        columns = next((pair for pair in _PAIR_COLUMNS if set(pair) <= set(names)), None)
        if columns is None:
            raise InputError(f"--pairs {source} needs the columns source and target.")
        places = [names.index(column) for column in columns]
        cells = [[row.cells[p].strip() for p in places if p < len(row.cells)] for row in rows]
        pairs = [pair for pair in cells if len(pair) == 2 and all(pair)]
    if not pairs:
        raise InputError(f"--pairs {source} holds no pair to learn from.")
    return pairs


def require_same_columns(first: Table, second: Table) -> None:
    if first.columns != second.columns:
        raise InputError(f"{second.source} has other text columns than {first.source}.")

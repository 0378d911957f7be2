"""An independent model reads a run's texts, after the attacks and out of their reach."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from textattack_ext.benchmark import provenance
from textattack_ext.benchmark.grading import grade_successes
from textattack_ext.config import DEFAULT_JUDGE, SurrogateSpec
from textattack_ext.data import Text
from textattack_ext.data.labels import are_named, class_key
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError, first_line
from textattack_ext.models.chat.client import ChatClient
from textattack_ext.models.chat.settings import names_chat_file
from textattack_ext.models.language_model import LanguageModel
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.judgement import Judgement, pair_id
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record, StoredText, model_input, successes_of, text_id
from textattack_ext.text.alignment import changed_fields
from textattack_ext.victims.digests import digest
from textattack_ext.victims.loading import (
    answers_in_words,
    local_path,
    names_python_file,
    same_model,
)
from textattack_ext.victims.surrogates import Surrogate, load_surrogate

logger = logging.getLogger(__name__)

_TEXTS_BETWEEN_SAVES = 128
# About 400 tokens.
_WORDS_AT_A_TIME = 280
_SENTIMENTS = {"negative", "neutral", "positive"}

Item = TypeVar("Item")


def judge_run(folder: RunFolder, name: str, progress: bool) -> None:
    """Read what this judge has not yet read."""
    records, judgement = list(folder.records()), folder.judgement()
    clean = {model_input(r.original): p for r in records if (p := r.original_probabilities)}
    judge = load_judge(name, manifest := folder.manifest(), clean)
    path = local_path(name)
    revision = digest(path) if path else provenance.model_revisions([name]).get(name)
    # A chat model's grades were paid for, so they outlast a new name for its file.
    if judgement.revision != revision or (judgement.model != name and judge is not None):
        ratios = judgement.perplexity_ratios
        judgement = Judgement(model=name, revision=revision, perplexity_ratios=ratios)
    if judge is None:
        judgement.model = name
        grade_successes(name, records, manifest.classes, judgement, folder, progress)
        return
    _read(judge, [r.original for r in records], judgement, folder, progress)
    if judgement.is_accurate(records):
        _read(judge, [t for r in records for t in successes_of(r)], judgement, folder, progress)
    folder.save_judgement(judgement)
    _measure_fluency(records, judgement, folder, progress)


def load_judge(
    name: str, manifest: Manifest, clean: Mapping[Text, list[float]]
) -> Surrogate | None:
    """None for a chat model, which grades pairs. By its `clean` answers the victim shows itself."""
    classes, settings = manifest.classes, manifest.settings
    if _took_part(name, manifest):
        raise InputError(
            f"{name} took part in this run or in its policy's training, so it cannot judge it. "
            "Name another model with --judge."
        )
    if names_chat_file(name):
        ChatClient(name, [])  # checks the file and the key
        return None
    prompted = name == DEFAULT_JUDGE or answers_in_words(name, "--judge")
    if prompted and not are_named(classes):
        raise InputError(
            f"The judge {name} answers by class name. Name the classes with --classes, or a "
            "classifier with --judge."
        )
    label_column = None if settings.label_column is None else str(settings.label_column)
    encoding = getattr(settings, "encoding", None)
    reading = ReadOptions(settings.text_columns, label_column, settings.label_map, encoding)
    spec = SurrogateSpec(name, _prompt(classes) if prompted else None)
    if (judge := load_surrogate(spec, classes, "--judge", reading)) is None:
        raise InputError(f"--judge {name} lacks some of the classes {', '.join(classes)}.")
    if judge.is_victim(clean):
        raise InputError(f"{name} answers just as the victim. Name another --judge.")
    return judge


def _took_part(name: str, manifest: Manifest) -> bool:
    if any(same_model(name, used) for used in (*manifest.models_used, manifest.settings.data)):
        return True
    # A folder may have moved since. One Python file, though, can hold several models.
    path = None if names_python_file(name) else local_path(name)
    return path is not None and digest(path) in manifest.digests.values()


def _prompt(classes: Sequence[str]) -> str:
    names = [class_key(name) for name in classes]
    question = "What is the sentiment of" if set(names) <= _SENTIMENTS else "Which class is"
    return f"{{text}}\n{question} this text: {', '.join(names[:-1])} or {names[-1]}?"


def _labels(judge: Surrogate, texts: list[Text]) -> list[int]:
    """A long text is read in equal parts, so that no change lies beyond the judge's window."""
    parts = [_parts(text) for text in texts]
    scores = np.log(judge([part for pieces in parts for part in pieces]).clip(min=1e-12))
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return np.add.reduceat(scores, starts).argmax(axis=1).tolist()


def _parts(text: Text) -> list[Text]:
    if not isinstance(text, str) or len(words := text.split(" ")) <= _WORDS_AT_A_TIME:
        return [text]
    size = math.ceil(len(words) / math.ceil(len(words) / _WORDS_AT_A_TIME))
    return [" ".join(words[start : start + size]) for start in range(0, len(words), size)]


def _read(
    judge: Surrogate,
    texts: list[StoredText],
    judgement: Judgement,
    folder: RunFolder,
    progress: bool,
) -> None:
    unread = {key: text for text in texts if (key := text_id(text)) not in judgement.labels}
    for keys in _chunks(list(unread), "judging", progress):
        labels = _labels(judge, [model_input(unread[key]) for key in keys])
        judgement.labels.update(zip(keys, labels, strict=True))
        folder.save_judgement(judgement)


def _measure_fluency(
    records: list[Record], judgement: Judgement, folder: RunFolder, progress: bool
) -> None:
    """Over the changed sentences alone: the rest of a long text would hide them."""
    changes = {
        pair_id(r): changed_fields(model_input(r.original), model_input(r.adversarial))
        for r in records
        if r.adversarial and pair_id(r) not in judgement.perplexity_ratios
    }
    if not changes:
        return
    try:
        perplexity = LanguageModel.load()
    except InputError as error:
        logger.warning("No perplexity ratios: %s", first_line(error.__cause__ or error))
        return
    for keys in _chunks(list(changes), "perplexity", progress):
        old, new = (
            perplexity([" ".join(pair[side] for pair in changes[key]) for key in keys])
            for side in (0, 1)
        )
        for key, ratio in zip(keys, (new / old).tolist(), strict=True):
            judgement.perplexity_ratios[key] = ratio if math.isfinite(ratio) else None
        folder.save_judgement(judgement)


def _chunks(items: Sequence[Item], title: str, progress: bool) -> Iterator[Sequence[Item]]:
    with tqdm(desc=title, total=len(items), disable=not (progress and items), leave=False) as bar:
        for start in range(0, len(items), _TEXTS_BETWEEN_SAVES):
            yield (chunk := items[start : start + _TEXTS_BETWEEN_SAVES])
            bar.update(len(chunk))

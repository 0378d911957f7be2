"""Whether any of a policy's 48 candidates fools a victim: the first paper's measure of success.

For a single sentence, the answer is that of `rl-paraphrase` with `mode='paper'` and a budget of 49.
It comes sooner, because the victim is asked first and only what fools it is gated.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from textattack_ext.benchmark.sample import shuffled
from textattack_ext.config import GateSettings
from textattack_ext.data import read_examples
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.text.sentences import sentence_spans
from textattack_ext.validity import Gates, guard

Row = dict[str, Any]
_SCORED_AT_A_TIME = 16


def measure(
    out: Path, policy: str, victim: str, data: Path, count: int, decoder: str = "beam"
) -> list[Row]:
    """A row for each of `count` sampled texts that the victim gets right. `out` keeps them."""
    rows = [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else []
    if len(rows) < count:
        classifier, paraphraser = Classifier.load(victim), Paraphraser.load(policy)
        examples = shuffled(read_examples(data, classes=classifier.classes).examples, seed=0)
        for example in tqdm(examples[len(rows) : count], out.stem):
            row = {"id": example.id, "original": example.text, "label": example.label}
            if classifier([example.text]).argmax() == example.label:
                candidates = _candidates(paraphraser, str(example.text), decoder, example.id)
                row |= {"candidates": candidates, **_successes(row, candidates, classifier)}
            rows.append(row)
            with out.open("a") as file:
                file.write(json.dumps(row) + "\n")
    return [row for row in rows[:count] if "candidates" in row]


def _candidates(paraphraser: Paraphraser, text: str, decoder: str, seed: int) -> list[str]:
    """The sentences of a text share the 48 candidates and are rewritten in place."""
    spans = sentence_spans(text)
    return [
        text[:start] + rewrite + text[end:]
        for start, end in spans
        for rewrite in paraphraser(
            text[start:end], decoder=decoder, count=48 // len(spans), seed=seed
        )
    ]


def _successes(row: Row, candidates: Sequence[str], victim: Classifier) -> Row:
    """The first success under the gates alone, and the first that the guard allows too."""
    gates, found = Gates.load(GateSettings(constraints="paper")), {"paper": None, "guarded": None}
    waiting = list(candidates)
    while waiting and not found["guarded"]:
        some, waiting = waiting[:_SCORED_AT_A_TIME], waiting[_SCORED_AT_A_TIME:]
        for text, label in zip(some, victim(some).argmax(axis=1), strict=True):
            sound = not guard.objection(row["original"], text)
            is_news = not found["paper"] or (sound and not found["guarded"])
            if label != row["label"] and is_news and gates.check(row["original"], [text])[0].passed:
                found = {"paper": found["paper"] or text, "guarded": text if sound else None}
        if found["paper"]:
            waiting = [text for text in waiting if not guard.objection(row["original"], text)]
    return found

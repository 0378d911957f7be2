"""Whether any of a policy's 48 candidates fools a victim: the first paper's measure of success.

For a single sentence, the answer is that of `rl-paraphrase` with `mode='paper'` and a budget of 49.
It comes sooner, because the costly gates see only what fools the victim.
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
from textattack_ext.validity import Gates

Row = dict[str, Any]
_SCORED_AT_A_TIME = 16


def measure(out: Path, policy: str, victim: str, data: Path, count: int, decoder: str) -> list[Row]:
    """A row for each of `count` sampled texts that the victim gets right. `out` keeps them."""
    rows = [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else []
    if len(rows) < count:
        classifier, paraphraser = Classifier.load(victim), Paraphraser.load(policy)
        examples = shuffled(read_examples(data, classes=classifier.classes).examples, seed=0)
        for example in tqdm(examples[len(rows) : count], out.stem):
            row = {"example": example.id, "original": example.text, "label": example.label}
            if classifier([example.text]).argmax() == example.label:
                candidates = _candidates(paraphraser, str(example.text), decoder, example.id)
                row["rewrite"] = _first_success(row, candidates, classifier)
                row["candidates"] = candidates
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


def _first_success(row: Row, candidates: Sequence[str], victim: Classifier) -> str | None:
    gates = Gates.load(GateSettings())
    verdicts = gates.up_to_meaning().check(row["original"], candidates)
    waiting = [text for text, verdict in zip(candidates, verdicts, strict=True) if verdict.passed]
    for start in range(0, len(waiting), _SCORED_AT_A_TIME):
        some = waiting[start : start + _SCORED_AT_A_TIME]
        for text, label in zip(some, victim(some).argmax(axis=1), strict=True):
            if label != row["label"] and gates.check(row["original"], [text])[0].passed:
                return text
    return None

"""Result rows as the page shows them: texts cut into pieces to colour."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from rapidfuzz.distance import Levenshtein

from textattack_ext.report.wording import ratio
from textattack_ext.results.faults import given_grade
from textattack_ext.results.grades import GRADE_NAMES, Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.kinds import kind_of
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import (
    Answers,
    Record,
    StoredText,
    fields_of,
    is_right,
    predicted_class,
)
from textattack_ext.results.retest import RetestRow

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_VERDICTS = {True: "label kept", False: "label changed", None: ""}
# Text, whether it changed, and its weight from -1 to 1.
Piece = tuple[str, bool, float]


def example_view(
    record: Record, manifest: Manifest, judgement: Judgement, grades: Grades
) -> dict[str, Any]:
    perplexity, grade = judgement.perplexity_ratio(record), given_grade(record, judgement, grades)
    # Earlier releases said this even where the budget ended before any candidate.
    misleading = record.untried and (record.reason or "").startswith("The victim held")
    remarks = [
        perplexity and f"perplexity {ratio(perplexity)}",
        ", ".join(dict.fromkeys(swap["source"] for swap in record.swaps)),
        "No rewrite reached the victim." if misleading else record.reason,
        *record.notes,
    ]
    return pair_view(record, manifest.classes, manifest.answers, record.word_weights) | {
        "attack": record.attack,
        "kind": kind_of(record.attack),
        "outcome": "untried" if record.untried else record.outcome,
        "queries": record.victim_queries,
        "gates": {gate: round(score, 2) for gate, score in record.gates.items()},
        "grade": GRADE_NAMES[grade] if grade else "",
        "grader": "" if grades.grade(record) else " by the judge",
        "judge": _VERDICTS[judgement.keeps_label(record, record.adversarial or "")],
        "remarks": [remark for remark in remarks if remark],
    }


def pair_view(
    row: Record | RetestRow,
    classes: Sequence[str],
    answers: Answers,
    word_weights: Sequence[list[float]] = (),
) -> dict[str, Any]:
    """An original and its rewrite, if it has one, with the model's answer to each."""
    return {
        "id": row.example_id,
        "label": classes[row.label],
        "fields": field_views(row.original, row.adversarial, word_weights),
        "before": _answer(row.original_probabilities, row.label, classes, answers),
        "after": _answer(row.adversarial_probabilities, row.label, classes, answers),
    }


def field_views(
    original: StoredText, rewrite: StoredText | None, word_weights: Sequence[list[float]] = ()
) -> list[dict[str, Any]]:
    old, new = fields_of(original), fields_of(rewrite or original)
    largest = max((abs(weight) for _, _, weight in word_weights), default=0) or 1
    fields, offset = [], 0
    for column, text in old.items():
        removed, added = _changed_characters(text, new[column])
        weights = [0.0] * len(text)
        for start, end, weight in word_weights:
            if offset <= start < offset + len(text):
                for position in range(int(start) - offset, int(end) - offset):
                    weights[position] = round(weight / largest, 2)
        fields.append(
            {
                "column": column if len(old) > 1 else "",
                "before": _pieces(text, removed, weights),
                "after": _pieces(new[column], added, [0.0] * len(added)) if rewrite else [],
            }
        )
        offset += len(text) + 1
    return fields


def shortened(pieces: Sequence[Piece], context: int = 150) -> list[tuple[str, bool]]:
    """The pieces without weights, and with about `context` characters on each side of a change."""
    runs = [
        ("".join(p[0] for p in run), changed) for changed, run in groupby(pieces, lambda p: p[1])
    ]
    for index, (text, changed) in enumerate(runs):
        head = text[:context].rpartition(" ")[0] if index or len(runs) == 1 else ""
        tail = text[-context:].partition(" ")[2] if index < len(runs) - 1 else ""
        if not changed and len(text) > 2 * context:
            runs[index] = (head + " " * bool(head) + "…" + " " * bool(tail) + tail, False)
    return runs


def _changed_characters(old: str, new: str) -> tuple[list[bool], list[bool]]:
    old_tokens, new_tokens = _TOKEN.findall(old), _TOKEN.findall(new)
    removed: list[bool] = []
    added: list[bool] = []
    for step in Levenshtein.opcodes(old_tokens, new_tokens):
        changed = step.tag != "equal"
        removed += [changed] * len("".join(old_tokens[step.src_start : step.src_end]))
        added += [changed] * len("".join(new_tokens[step.dest_start : step.dest_end]))
    return removed, added


def _pieces(text: str, changed: list[bool], weights: list[float]) -> list[Piece]:
    styles = list(zip(changed, weights, strict=True))
    starts = [i for i, style in enumerate(styles) if i == 0 or style != styles[i - 1]]
    return [(text[start:end], *styles[start]) for start, end in pairwise([*starts, len(text)])]


def _answer(
    probabilities: list[float] | None, label: int, classes: Sequence[str], answers: Answers
) -> str:
    if not probabilities:
        return ""
    if answers == "tags":
        state = "on" if is_right(probabilities, label, "tags") else "off"
        return f"{classes[label]} {state}, {probabilities[label]:.0%}"
    index = predicted_class(probabilities)
    confidence = "" if answers == "labels" else f" {probabilities[index]:.0%}"
    return classes[index] + confidence

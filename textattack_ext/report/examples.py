"""Result rows as the page shows them: texts cut into pieces to colour."""

import re
from itertools import pairwise
from typing import Any

from rapidfuzz.distance import Levenshtein

from textattack_ext.report.wording import ratio
from textattack_ext.results.grades import GRADE_NAMES, Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record, fields_of, is_right, predicted_class

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_VERDICTS = {True: "label kept", False: "label changed", None: ""}
# Text, whether it changed, and its weight from -1 to 1.
Piece = tuple[str, bool, float]


def example_view(
    record: Record, manifest: Manifest, judgement: Judgement, grades: Grades
) -> dict[str, Any]:
    old, new = fields_of(record.original), fields_of(record.adversarial or record.original)
    largest = max((abs(weight) for _, _, weight in record.word_weights), default=0) or 1
    fields, offset = [], 0
    for column, text in old.items():
        removed, added = _changed_characters(text, new[column])
        weights = [0.0] * len(text)
        for start, end, weight in record.word_weights:
            if offset <= start < offset + len(text):
                for position in range(int(start) - offset, int(end) - offset):
                    weights[position] = round(weight / largest, 2)
        fields.append(
            {
                "column": column if len(old) > 1 else "",
                "before": _pieces(text, removed, weights),
                "after": _pieces(new[column], added, [0.0] * len(added))
                if record.succeeded
                else [],
            }
        )
        offset += len(text) + 1
    perplexity, grade = judgement.perplexity_ratio(record), grades.grade(record)
    # Earlier releases said this even where the budget ended before any candidate.
    misleading = record.untried and (record.reason or "").startswith("The victim held")
    remarks = [
        perplexity and f"perplexity {ratio(perplexity)}",
        ", ".join(dict.fromkeys(swap["source"] for swap in record.swaps)),
        "No rewrite reached the victim." if misleading else record.reason,
        *record.notes,
    ]
    return {
        "attack": record.attack,
        "id": record.example_id,
        "outcome": "untried" if record.untried else record.outcome,
        "label": manifest.classes[record.label],
        "queries": record.victim_queries,
        "fields": fields,
        "before": _answer(record.original_probabilities, record.label, manifest),
        "after": _answer(record.adversarial_probabilities, record.label, manifest),
        "gates": {gate: round(score, 2) for gate, score in record.gates.items()},
        "grade": GRADE_NAMES[grade] if grade else "",
        "judge": _VERDICTS[judgement.keeps_label(record, record.adversarial or "")],
        "remarks": [remark for remark in remarks if remark],
    }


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


def _answer(probabilities: list[float] | None, label: int, manifest: Manifest) -> str:
    if not probabilities:
        return ""
    if manifest.answers == "tags":
        state = "on" if is_right(probabilities, label, "tags") else "off"
        return f"{manifest.classes[label]} {state}, {probabilities[label]:.0%}"
    index = predicted_class(probabilities)
    confidence = "" if manifest.answers == "labels" else f" {probabilities[index]:.0%}"
    return manifest.classes[index] + confidence

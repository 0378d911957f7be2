"""Sentences with their valid edits and reorderings, as trees of weighted targets."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from rapidfuzz.distance import Prefix

from textattack_ext.models.decoding.tree import PrefixTree
from textattack_ext.text.edits import Edit, applied
from textattack_ext.text.spelling import mended_article
from weights.meaning import corpus as graded

DATA = Path(__file__).parent / "data"
PREFIX = "Paraphrase: "
_EDITS_A_SENTENCE = 18
# The chance that an edit is already made in what the decoder has written so far.
_APPLIED = 0.2
# An edit's tokens weigh 1, and so does copying, except where the wording could have changed. This
# weight sets how much of a sentence the likeliest rewrite changes.
_KEPT = 0.1
_RESTYLED = 0.25


class Sentence(NamedTuple):
    text: str
    edits: list[Edit]
    reorderings: list[str]


class Targets(NamedTuple):
    source: list[int]
    tree: PrefixTree
    # By node and next token.
    weights: dict[tuple[int, int], float]


def sentences() -> list[Sentence]:
    edits: dict[str, set[Edit]] = defaultdict(set)
    sources = [graded.lattice_edits(), graded.lattice_edits(DATA / "lattices.jsonl")]
    sources += map(graded.graded_edits, sorted(graded.DATA.glob("edits-*.jsonl")))
    for source in sources:
        for text, found in source.items():
            valid = (e for e in found if e.grade == "V" and e.source != "phrase")
            edits[text] |= {_with_article(text, Edit(*edit[:3])) for edit in valid}
    reorderings = defaultdict(list)
    for row in graded.read(DATA / "reorderings.jsonl"):
        reorderings[row["source"]] += row["rewrites"]
    return [
        Sentence(text, sorted(filter(lambda e: not _adds_words(text, e), own)), reorderings[text])
        for text, own in edits.items()
        if len(own) >= 4
    ]


def _with_article(text: str, edit: Edit) -> Edit:
    if not (article := mended_article(text, edit)):
        return edit
    return Edit(article.start, edit.end, article.text + text[article.end : edit.start] + edit.text)


def _adds_words(text: str, edit: Edit) -> bool:
    """The policy must not learn to pad."""
    return Counter(text[edit.start : edit.end].lower().split()) <= Counter(
        edit.text.lower().split()
    )


def targets(sentence: Sentence, tokenizer: Any, rng: random.Random) -> Targets:
    """One rewrite in full, and as branches from it each edit with the token that follows."""
    text, style = sentence.text, _style(sentence.text, rng)

    def encode(words: str) -> list[int]:
        return tokenizer(style(words))["input_ids"]

    edits = rng.sample(sentence.edits, min(len(sentence.edits), _EDITS_A_SENTENCE))
    made: list[Edit] = []
    for edit in edits:
        if rng.random() < _APPLIED and not any(map(edit.overlaps, made)):
            made.append(edit)
    branches = [(encode(text), encode(rewrite)) for rewrite in sentence.reorderings]
    for edit in edits:
        if not any(other.start < edit.start < other.end for other in made):
            before = applied(text[: edit.start], [e for e in made if e.start < edit.start])
            length = len(encode(before + edit.text))
            changed = encode(before + edit.text + text[edit.end :])[:length]
            branches.append((encode(before + text[edit.start :]), changed))

    tree = PrefixTree(tokenizer.pad_token_id)
    whole = encode(applied(text, made))
    copies = dict.fromkeys(zip(tree.add(whole), whole, strict=True), 1.0)
    changes = Counter[tuple[int, int]]()
    for unchanged, changed in branches:
        fork = Prefix.similarity(unchanged, changed)
        if fork < len(changed) and tokenizer.unk_token_id not in changed[fork:]:
            nodes = tree.add(changed)
            changes.update(zip(nodes[fork:], changed[fork:], strict=True))
            copies[nodes[fork], unchanged[fork]] = _KEPT
    return Targets(tokenizer(PREFIX + style(text))["input_ids"], tree, copies | dict(changes))


def _style(text: str, rng: random.Random) -> Callable[[str], str]:
    """The film sentences are in lower case with spaced punctuation, and no others are."""
    if rng.random() > _RESTYLED:
        return str
    if text.islower():
        return lambda words: re.sub(r" ([,.;:!?])", r"\1", words[:1].upper() + words[1:])
    return lambda words: re.sub(r"(?<=\w)([,.;:!?])(?= |\Z)", r" \1", words)

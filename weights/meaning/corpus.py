"""The graded edits and rewrites in data/, and their split by sentence."""

import json
import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from textattack_ext.lexicon import thesaurus
from textattack_ext.models.edit_network import GRADES
from textattack_ext.text.edits import Edit
from textattack_ext.text.edits import applied as apply_edits
from textattack_ext.text.words import WORD
from textattack_ext.validity.meaning.edits import changes

DATA = Path(__file__).parent / "data"
_HELD_OUT_PERCENT = 10
_JOINED_PER_SENTENCE = 2


class Graded(NamedTuple):
    start: int
    end: int
    new: str
    grade: str
    source: str


def key(sentence: str) -> str:
    return re.sub(r"[^a-z0-9]", "", sentence.lower())


def is_held_out(sentence: str) -> bool:
    """The edit network never trains on these, so that its scores on them can be trusted."""
    return zlib.crc32(key(sentence).encode()) % 100 < _HELD_OUT_PERCENT


def read(name: str | Path) -> list[dict]:
    return [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").splitlines()]


def lattice_edits(name: str | Path = "lattices.jsonl") -> dict[str, list[Graded]]:
    found = defaultdict(list)
    for row in read(name):
        removed = 0
        for span in re.finditer(r"\{([^{}]*)\}", row["lattice"]):
            old, *others = span[1].split("|")
            start = span.start() - removed
            found[row["source"]] += [
                Graded(start, start + len(old), n, "V", "lattice") for n in others
            ]
            removed += len(span[0]) - len(old)
    return found


def graded_edits(name: str | Path) -> dict[str, list[Graded]]:
    return {row["sentence"]: [Graded(*edit) for edit in row["edits"]] for row in read(name)}


def applied(sentence: str, edits: list[Graded]) -> str:
    return apply_edits(sentence, (Edit(*edit[:3]) for edit in edits))


def worst_grade(edits: list[Graded]) -> str:
    return max((edit.grade for edit in edits), key=GRADES.index)


def as_change(sentence: str, edit: Graded) -> Edit | None:
    """The edit as the gate would find it in the rewritten sentence."""
    return next(iter(changes(sentence, applied(sentence, [edit]), as_one=True)), None)


def joined(sentence: str, edits: list[Graded], rng: random.Random) -> Iterator[Graded]:
    """Neighbouring edits as one, since the gate reads them so. At least one of the two is valid."""
    pairs = [
        [first, second]
        for first in edits
        for second in edits
        if first.end < second.start
        and len(sentence[first.end : second.start].split()) <= 1
        and "V" in (first.grade, second.grade)
        and "phrase" not in (first.source, second.source)
    ]
    for first, second in rng.sample(pairs, min(len(pairs), _JOINED_PER_SENTENCE)):
        new = first.new + sentence[first.end : second.start] + second.new
        yield Graded(first.start, second.end, new, worst_grade([first, second]), "joined")


def damaged(sentence: str, rng: random.Random) -> Iterator[Graded]:
    """What a failing decoder writes, graded by its kind."""
    words = list(WORD.finditer(sentence))
    if len(words) < 6:
        return
    at = rng.randrange(len(words) - 3)
    first, second, third = words[at : at + 3]
    word, pair = first[0], sentence[first.start() : second.end()]
    cut = words[rng.randrange(2, len(words) - 2)]
    kinds = [
        (first.span(), f"{word} {word}", "A"),
        ((first.start(), second.end()), f"{pair} {pair}", "A"),
        (first.span(), f"{word} {rng.choice([', , ,', '. .', '*', ': :', '# @', '((', '_'])}", "A"),
        ((first.start(), third.end()), f"{third[0]} {second[0]} {word}", "A"),
        (cut.span(), "".join(rng.sample(f"{cut[0]}qx", len(cut[0]) + 1)), "A"),
        ((cut.start(), words[-1].end()), cut[0], "C"),
        ((words[0].start(), cut.end()), cut[0], "C"),
    ]
    span, new, grade = rng.choice(kinds)
    yield Graded(*span, new, grade, "damaged")


def wordings(sentence: str, edits: list[Graded]) -> Counter[tuple[str, str]]:
    found = filter(None, (as_change(sentence, edit) for edit in edits))
    return Counter((sentence[a:b].lower(), new.lower().strip()) for a, b, new in found)


def write_alternatives() -> None:
    """The package's table of the lattices' alternatives."""
    table = defaultdict(list)
    for sentence, edits in lattice_edits().items():
        for old, new in wordings(sentence, edits).elements():
            table[old].append(new)
    lines = ["\t".join([old, *sorted(table[old])]) + "\n" for old in sorted(table)]
    (thesaurus.FOLDER / "alternatives.tsv").write_text("".join(lines), encoding="utf-8")

"""A rewritten sentence as the edits that a reader would see in it."""

from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from textattack_ext.text.edits import Edit
from textattack_ext.text.words import TOKEN, WORD

# Changes this close belong to one phrase, unless each swaps one word for one.
_WORDS_BETWEEN = 2


class GradedRewrite(NamedTuple):
    original: str
    text: str
    edits: list[Edit]
    # By edit, the probability of each grade. Valid comes first.
    grades: np.ndarray

    @property
    def score(self) -> float:
        """No better than the worst edit. A plain product would punish many sound edits too hard."""
        valid = self.grades[:, 0]
        return float(min(*valid, valid.prod() ** len(valid) ** -0.5)) if self.edits else 1.0


def changes(original: str, rewrite: str, *, as_one: bool = False) -> list[Edit]:
    """Letter case, spacing and `a` for `an` are no change. Neither text may be blank."""
    old, new = list(TOKEN.finditer(original)), list(TOKEN.finditer(rewrite))
    before, after = ([_key(word[0]) for word in words] for words in (old, new))
    blocks: list[list[int]] = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        if blocks and (as_one or _one_phrase(blocks[-1], [a, b, c, d])):
            blocks[-1][1], blocks[-1][3] = b, d
        else:
            blocks.append([a, b, c, d])
    found = []
    for a, b, c, d in blocks:
        # What is only added or dropped is read together with a neighbour.
        if a == b or c == d:
            a, b, c, d = (a, b + 1, c, d + 1) if b < len(old) else (a - 1, b, c - 1, d)
        text = rewrite[new[c].start() : new[d - 1].end()]
        spaced = rewrite[new[c].start() - 1 : new[c].start()].isspace()
        joined = old[a].start() > 0 and not original[old[a].start() - 1].isspace()
        found.append(Edit(old[a].start(), old[b - 1].end(), " " * (spaced and joined) + text))
    return found


def words_of(text: str) -> list[str]:
    """Without punctuation, and in lower case."""
    return [_key(word) for word in WORD.findall(text)]


def _key(word: str) -> str:
    word = word.lower().replace("’", "'")
    return "a" if word == "an" else word


def _one_phrase(first: list[int], second: list[int]) -> bool:
    swaps = all(b - a == d - c == 1 for a, b, c, d in (first, second))
    return second[0] - first[1] <= _WORDS_BETWEEN and not swaps


def adds_a_phrase(old: str, new: str) -> bool:
    """Whether the new wording is the old one with two or more words before or after it."""
    kept, words = words_of(old), words_of(new)
    return len(words) >= len(kept) + 2 and kept in (words[: len(kept)], words[-len(kept) :])

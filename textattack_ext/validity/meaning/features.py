"""What dictionaries know of an edit, without its sentence."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from textattack_ext.lexicon import thesaurus
from textattack_ext.lexicon.polarity import valence
from textattack_ext.validity.meaning.edits import words_of

FEATURES = 13
Wording = tuple[str, str]


def lexical_features(
    edits: Sequence[Wording], leave_out: Counter[Wording] | None = None
) -> np.ndarray:
    """One row for each old and new wording. Training leaves out a sentence's own alternatives."""
    table, leave_out = thesaurus.alternatives(), leave_out or Counter()
    edits = [(old.lower().strip(), new.lower().strip()) for old, new in edits]
    rows = []
    for old, new in edits:
        row: list[float] = []
        for first, second in ((old, new), (new, old)):
            synonym = thesaurus.synonyms(first).get(second)
            row += [1, 1 / (1 + synonym.sense), 1 / (1 + synonym.rank)] if synonym else [0, 0, 0]
            seen = table.get(first, Counter())[second] - leave_out[first, second]
            row.append(math.log1p(max(0, seen)))
        old_words, new_words = words_of(old), words_of(new)
        before, after = (sum(valence(w) or 0 for w in words) for words in (old_words, new_words))
        row += [math.tanh(before * after), abs(before - after) / 2]
        row += [math.log1p(len(old_words)) - 1, math.log1p(len(new_words)) - 1]
        row.append(len(set(old_words) & set(new_words)) / max(1, len(old_words)))
        rows.append(row)
    return np.array(rows, dtype=np.float32)

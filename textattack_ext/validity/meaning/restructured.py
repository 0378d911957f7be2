"""A sentence that is said another way cannot be graded edit by edit, so it is read whole."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from textattack_ext.models.classifier import Classifier
from textattack_ext.validity.meaning.edits import GradedRewrite, words_of
from textattack_ext.victims.answers import log_odds

INFERENCE_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
_CONTRADICTION, _ENTAILMENT = 0, 1
# An edit of more words is no longer a swap of one phrase.
_PHRASE_WORDS = 3
_RESTRUCTURED_SHARE, _MOVED_WORDS, _IN_PLACE = 0.2, 2, 1 / 3


def is_restructured(rewrite: GradedRewrite) -> bool:
    if _moved_words(rewrite) >= _MOVED_WORDS:
        return True
    # Entailment reads through a run of poor synonyms, so word-for-word swaps never rest on it.
    old, new = words_of(rewrite.original), words_of(rewrite.text)
    word_for_word = len(old) == len(new) and sum(map(str.__eq__, old, new)) >= _IN_PLACE * len(old)
    return _long_share(rewrite) >= _RESTRUCTURED_SHARE and not word_for_word


def whole_features(
    rewrites: Sequence[GradedRewrite],
    inference: Classifier,
    encoder: Callable[[list[str]], np.ndarray],
) -> np.ndarray:
    """Entailment one way catches what was added, and the other way what was lost."""
    old, new = [r.original for r in rewrites], [r.text for r in rewrites]
    forward, backward = np.split(
        log_odds(inference(list(zip(old + new, new + old, strict=True)))), 2
    )
    before, after = np.split(encoder(old + new), 2)
    columns = [
        forward[:, _ENTAILMENT],
        backward[:, _ENTAILMENT],
        np.minimum(forward[:, _ENTAILMENT], backward[:, _ENTAILMENT]),
        np.maximum(forward[:, _CONTRADICTION], backward[:, _CONTRADICTION]),
        (before * after).sum(axis=1),
    ]
    return np.column_stack([*columns, [_edit_features(rewrite) for rewrite in rewrites]])


def _edit_features(rewrite: GradedRewrite) -> list[float]:
    share, score = _long_share(rewrite), float(log_odds(np.array(max(rewrite.score, 1e-3))))
    old, new = (Counter(words_of(text)) for text in (rewrite.original, rewrite.text))
    return [
        share,
        score,
        # The more is restructured, the less the edits' own score says.
        score * share,
        # The most awkward edit, the most changed, and the most flipped.
        *log_odds(rewrite.grades[:, 1:].max(axis=0)),
        abs(math.log(len(rewrite.text) / len(rewrite.original))),
        (old - new).total() / max(1, old.total()),
        min(_moved_words(rewrite), _MOVED_WORDS + 1),
    ]


def _edited_words(rewrite: GradedRewrite) -> list[tuple[Counter[str], Counter[str]]]:
    return [
        (Counter(words_of(rewrite.original[start:end])), Counter(words_of(text)))
        for start, end, text in rewrite.edits
    ]


def _long_share(rewrite: GradedRewrite) -> float:
    """The share of both texts' words that lie in long edits."""
    sizes = [(old.total(), new.total()) for old, new in _edited_words(rewrite)]
    long = sum(old + new for old, new in sizes if old > _PHRASE_WORDS)
    return long / max(1, len(words_of(rewrite.original)) + len(words_of(rewrite.text)))


def _moved_words(rewrite: GradedRewrite) -> int:
    """Those that one edit drops and another adds."""
    edited = _edited_words(rewrite)
    dropped = sum((old - new for old, new in edited), Counter[str]())
    added = sum((new - old for old, new in edited), Counter[str]())
    return (dropped & added).total()

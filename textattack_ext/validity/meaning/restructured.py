"""A sentence that is said another way has no edits to grade one by one, so it is read whole."""

from collections.abc import Callable, Sequence

import numpy as np

from textattack_ext.models.classifier import Classifier
from textattack_ext.text.edits import Edit
from textattack_ext.validity.gate import Pair
from textattack_ext.validity.meaning.edits import words_of
from textattack_ext.victims.answers import log_odds

INFERENCE_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
_CONTRADICTION, _ENTAILMENT = 0, 1
# A longer edit is more than a phrase. From this share of the words on, such edits set the score.
_PHRASE_WORDS, _RESTRUCTURED_SHARE = 3, 0.2


def restructured_share(pair: Pair, edits: Sequence[Edit]) -> float:
    sizes = [(len(words_of(pair[0][a:b])), len(words_of(new))) for a, b, new in edits]
    long = sum(old + new for old, new in sizes if old > _PHRASE_WORDS)
    return long / max(1, sum(len(words_of(text)) for text in pair))


def is_restructured(pair: Pair, edits: Sequence[Edit]) -> bool:
    return restructured_share(pair, edits) >= _RESTRUCTURED_SHARE


def whole_features(
    pairs: Sequence[Pair],
    edits: Sequence[Sequence[Edit]],
    edit_scores: np.ndarray,
    inference: Classifier,
    encoder: Callable[[list[str]], np.ndarray],
) -> np.ndarray:
    """Entailment one way catches what was added, and the other way what was lost."""
    both = inference([*pairs, *((new, old) for old, new in pairs)])
    forward, backward = np.split(log_odds(both), 2)
    old, new = np.split(encoder([text for side in zip(*pairs, strict=True) for text in side]), 2)
    share = np.array(list(map(restructured_share, pairs, edits)))
    local = log_odds(edit_scores.clip(min=1e-3))
    columns = [
        forward[:, _ENTAILMENT],
        backward[:, _ENTAILMENT],
        np.minimum(forward[:, _ENTAILMENT], backward[:, _ENTAILMENT]),
        np.maximum(forward[:, _CONTRADICTION], backward[:, _CONTRADICTION]),
        (old * new).sum(axis=1),
        share,
        local,
        # The more is restructured, the less the edits' own grades say.
        local * share,
        np.abs(np.log([len(second) / len(first) for first, second in pairs])),
    ]
    return np.stack(columns, axis=1)

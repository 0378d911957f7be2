"""Which rewrite of a sentence the victim should see next."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from textattack_ext.components.edit_effects import EditEffects, Features
from textattack_ext.components.queries import VictimQueries, true_class_log_odds
from textattack_ext.components.text import LONG_TEXT_WORDS, ExactText
from textattack_ext.data import Text
from textattack_ext.text.alignment import changed_fields, word_changes

# In typical effects: the spread of one change of wording, and of what else a rewrite does.
_CHANGE, _REST = 0.8, 0.25
# The decoder's first choice is expected to do this much more than its last.
_HEAD_START = 0.5
# An untried kind of rewrite gets the benefit of this many standard deviations.
_EXPLORATION = 1.0
_GATED_AT_A_TIME = 4


def likeliest_first(
    goal: Any,
    queries: VictimQueries,
    candidates: list[ExactText],
    passing: Callable[[list[ExactText]], list[ExactText]],
) -> Iterator[ExactText]:
    """The best text's rewrites that pass. The caller sends each before taking the next."""
    current, margin = ExactText.of(queries.best.attacked_text), true_class_log_odds(queries.best)
    changes = [(text, word_changes(current.text, text.text)) for text in candidates]
    changes = [
        (text, changed) for text, changed in changes if not _repeats_a_phrase(current, changed)
    ]
    if not (candidates := [text for text, _ in changes]):
        return
    features = [_features(text, changed) for text, changed in changes]
    prior_mean = np.linspace(2 * _HEAD_START, _HEAD_START, len(candidates))
    effects = EditEffects(features, _surrogate_gains(goal, current, candidates), prior_mean, margin)
    waiting = list(range(len(candidates)))
    valid: dict[int, bool] = {}
    while waiting and queries.left:
        promise = effects.expected + _EXPLORATION * effects.uncertainty
        waiting.sort(key=lambda row: -promise[row])
        if waiting[0] not in valid:
            some = [row for row in waiting if row not in valid][:_GATED_AT_A_TIME]
            passed = passing([candidates[row] for row in some])
            valid |= {row: candidates[row] in passed for row in some}
        if valid[row := waiting.pop(0)]:
            yield ExactText.of(candidates[row])
            gain = (
                0.0
                if queries.labels_only
                else margin - true_class_log_odds(queries.score_unchecked(candidates[row]))
            )
            effects.observe([row], gain)


def _repeats_a_phrase(current: ExactText, changes: list[tuple[str, str]]) -> bool:
    """A policy offers its favourite phrase for every sentence of a text."""
    added = (new for old, new in changes if not old)
    return any(" " in phrase and phrase in current.text.lower() for phrase in added)


def _features(candidate: ExactText, changes: list[tuple[str, str]]) -> Features:
    return {candidate.text: _REST} | dict.fromkeys(changes, _CHANGE)


def _surrogate_gains(goal: Any, current: ExactText, candidates: list[ExactText]) -> np.ndarray:
    """How far each rewrite lowers each surrogate's support. Of a long text they read the change."""
    if not getattr(goal, "surrogates", ()):
        return np.zeros((len(candidates), 0))
    whole = current.tokenizer_input
    pairs: list[tuple[Text, Text]] = [(whole, text.tokenizer_input) for text in candidates]
    if current.num_words > LONG_TEXT_WORDS and isinstance(whole, str):
        pairs = [next(iter(changed_fields(*pair)), pair) for pair in pairs]
    before, after = (goal.vote(list(side)) for side in zip(*pairs, strict=True))
    return np.array([old.log_odds - new.log_odds for old, new in zip(before, after, strict=True)])

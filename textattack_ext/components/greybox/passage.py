"""The part of a long text that the surrogates read."""

from collections.abc import Iterable

from textattack_ext.components.goals import SurrogateEnsembleGoal, Vote
from textattack_ext.components.text import LONG_TEXT_WORDS, ExactText
from textattack_ext.text.edits import Edit, Span

_PASSAGE_WORDS = 45


class Passage:
    """A short text whole; of a long one, the sentences that best support its true class.

    Surrogates score every sample and candidate, and over a whole review each costs far more,
    while one swapped word hardly moves them.
    """

    def __init__(
        self, goal: SurrogateEnsembleGoal, text: ExactText, allowed: Iterable[int], *, whole: bool
    ) -> None:
        self._goal, self._text = goal, text
        self.words = sorted(allowed)
        self._omissions: list[Edit] = []
        if whole or text.num_words <= LONG_TEXT_WORDS:
            return
        changeable = set(self.words)
        spans = [span for span in text.sentences if not changeable.isdisjoint(text.words_in(span))]
        # A protected field is context for the other, and stays.
        fields = [(a, b) for a, b in text.field_spans if any(a <= start < b for start, _ in spans)]
        votes = goal.vote([text.input_after(_all_but(span, fields)) for span in spans])
        chosen: set[Span] = set()
        size = 0
        for _, span in sorted(
            zip([-vote.true_class_log_odds for vote in votes], spans, strict=True)
        ):
            size += len(text.words_in(span))
            if chosen and size > _PASSAGE_WORDS:
                break
            chosen.add(span)
        self._omissions = [
            Edit(*span, "")
            for span in text.sentences
            if span not in chosen and any(a <= span[0] < b for a, b in fields)
        ]
        self.words = sorted(i for span in chosen for i in text.words_in(span) if i in changeable)

    def vote(self, edit_lists: Iterable[list[Edit]]) -> list[Vote]:
        return self._goal.vote([self._text.input_after(e + self._omissions) for e in edit_lists])


def _all_but(span: Span, fields: list[Span]) -> list[Edit]:
    start, end = next(field for field in fields if field[0] <= span[0] < field[1])
    return [Edit(start, span[0], ""), Edit(span[1], end, "")]

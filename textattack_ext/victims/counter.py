"""The one count of what a victim is asked."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from textattack_ext.data import Text


class BudgetSpent(Exception):
    pass


class QueryCounter:
    """Each text asked for is one query, as in TextAttack, also where the cache answers it."""

    def __init__(
        self,
        victim: Callable[[list[Text]], np.ndarray],
        budget: float = math.inf,
        *,
        known: Mapping[Text, np.ndarray] | None = None,
        batch_size: int | None = None,
    ) -> None:
        self._victim, self._batch_size = victim, batch_size
        self.budget = budget
        self.count = 0
        self.answers = dict(known or {})

    @property
    def left(self) -> float:
        return self.budget - self.count

    def spend(self, queries: int) -> None:
        if queries > self.left:
            raise BudgetSpent
        self.count += queries

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        self.spend(len(texts))
        new = [text for text in dict.fromkeys(texts) if text not in self.answers]
        while batch := new[: self._batch_size]:
            self.answers.update(zip(batch, self._victim(batch), strict=True))
            del new[: len(batch)]
        return np.array([self.answers[text] for text in texts])

    def ask_afresh(self, texts: Sequence[Text]) -> np.ndarray:
        """Counted answers that neither come from the cache nor enter it."""
        self.spend(len(texts))
        return self._victim(list(texts))

"""The victim behind a counter that no attack can get past."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from textattack_ext.components import Victim
from textattack_ext.data import Text
from textattack_ext.errors import describe


class BudgetSpent(Exception):
    pass


class VictimError(Exception):
    """The victim raised, or gave an answer that cannot be read."""


class MeteredVictim(Victim):
    """Counts, caps and records the texts of one attack on one example."""

    def __init__(self, wrapper: Callable[..., Any], budget: int) -> None:
        super().__init__(wrapper)
        self.budget = budget
        self.queries = 0
        self.answers: dict[Text, np.ndarray] = {}

    def recall(self, manifest: Mapping[str, Any]) -> None:
        """Take over what a run has already learned about the victim's answers."""
        self.classes = tuple(manifest["classes"])
        self.reader.gives_logits = manifest["logits"]
        self.reader.gives_labels = manifest["labels_only"]

    def begin(self, original: Text, probabilities: Sequence[float]) -> None:
        """The clean prediction is the attack's first query, and is not asked for again."""
        self.queries = 1
        self.answers = {original: np.array(probabilities)}

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> np.ndarray:
        if new := [text for text in dict.fromkeys(text_input_list) if text not in self.answers]:
            self._spend(len(new))
            self.answers.update(zip(new, self.convert(self.fetch(new), len(new)), strict=True))
        return np.array([self.answers[text] for text in text_input_list])

    def fetch(self, texts: Sequence[Text]) -> Any:
        try:
            return self.raw_answers(texts)
        except Exception as error:
            raise VictimError(f"The victim failed: {describe(error)}") from error

    def convert(self, raw_answers: Any, count: int) -> np.ndarray:
        gave_logits = self.reader.gives_logits
        try:
            probabilities = self.read(raw_answers, count)
        except Exception as error:
            raise VictimError(f"The victim failed: {describe(error)}") from error
        if self.answers and self.reader.gives_logits != gave_logits:
            self.reader.gives_logits = gave_logits
            raise VictimError("The victim gave logits after what looked like probabilities.")
        if probabilities.shape[1] != len(self.classes or ()):
            raise VictimError(
                f"The victim gave {probabilities.shape[1]} scores for the classes {self.classes}."
            )
        return probabilities

    def get_grad(self, text_input: Text) -> Any:
        self._spend(1)
        return super().get_grad(text_input)

    def _spend(self, count: int) -> None:
        if self.queries + count > self.budget:
            raise BudgetSpent
        self.queries += count

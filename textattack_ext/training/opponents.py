"""The models that a policy trains against, behind a counter."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from textattack_ext.data import Text
from textattack_ext.errors import InputError, describe
from textattack_ext.results.folder import write_json
from textattack_ext.training.tasks import Task
from textattack_ext.victims.answers import ScoreReader
from textattack_ext.victims.surrogates import Surrogate


class LimitReached(Exception):
    """The run's time or victim queries are spent. The message says which."""


class Opponents:
    """Model 0 is the victim, if there is one. The surrogates follow."""

    def __init__(self, victim: Callable[..., Any] | None, cap: int | None, tally: Path) -> None:
        self.victim, self.cap = victim, cap
        self.surrogates: list[Surrogate] = []
        self.reader = ScoreReader()
        # Kept apart from the checkpoint: queries that a killed run lost were still spent.
        self._tally = tally
        self.queries = json.loads(tally.read_bytes())["victim"] if tally.exists() else 0
        self.surrogate_queries = 0
        # By task key, its model's probabilities for the original.
        self.clean: dict[str, list[float]] = {}

    @property
    def turns(self) -> list[int]:
        """The models in the order in which texts are dealt out. The victim gets every other one."""
        others = list(range(1, len(self.surrogates) + 1))
        return others if self.victim is None else [m for s in others for m in (0, s)] or [0]

    def ask_victim(self, texts: Sequence[Text]) -> Any:
        assert self.victim is not None
        if self.cap is not None and self.queries + len(texts) > self.cap:
            raise LimitReached(f"the cap of {self.cap:,} victim queries")
        self.queries += len(texts)
        write_json(self._tally, {"victim": self.queries})
        try:
            return self.victim(list(texts))
        except Exception as error:
            raise InputError(
                f"The victim failed: {describe(error)}. The same command resumes the run."
            ) from error

    def __call__(self, asked: Sequence[tuple[Task, Text]]) -> list[np.ndarray]:
        """Each text's probabilities, from its task's model. A repeated text is sent once."""
        answers: dict[tuple[int, Text], np.ndarray] = {}
        for model in sorted({task.model for task, _ in asked}):
            texts = list(dict.fromkeys(text for task, text in asked if task.model == model))
            if model == 0:
                scores = self.reader(self.ask_victim(texts), len(texts))
            else:
                scores = self.surrogates[model - 1](texts, mixed=True)
                self.surrogate_queries += len(texts)
            answers.update(zip([(model, text) for text in texts], scores, strict=True))
        return [answers[task.model, text] for task, text in asked]

    def classified_correctly(self, tasks: Sequence[Task]) -> list[Task]:
        new = [task for task in tasks if task.key not in self.clean]
        for task, scores in zip(new, self([(task, task.original) for task in new]), strict=True):
            self.clean[task.key] = scores.tolist()
        return [task for task in tasks if np.argmax(self.clean[task.key]) == task.label]

"""The models that a policy trains against, behind a counter."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from textattack_ext.data import Text
from textattack_ext.errors import InputError, VictimError
from textattack_ext.results.folder import write_json
from textattack_ext.training.tasks import Task
from textattack_ext.victims.answers import Answer, AnswerReader
from textattack_ext.victims.counter import BudgetSpent, QueryCounter
from textattack_ext.victims.model import LoadedModel
from textattack_ext.victims.surrogates import Surrogate


class LimitReached(Exception):
    """The run's time or victim queries are spent. The message says which."""


class TargetModels:
    """Model 0 is the victim, if there is one. The surrogates follow."""

    def __init__(self, victim: LoadedModel | None, cap: int | None, tally: Path) -> None:
        self.victim, self.cap = victim, cap
        self.surrogates: list[Surrogate] = []
        self.reader = victim.reader if victim else AnswerReader()
        self._counter = QueryCounter(
            lambda texts: self._tallied().where_answered(texts), math.inf if cap is None else cap
        )
        # Kept apart from the checkpoint: queries that a killed run lost were still spent.
        self._tally = tally
        self._counter.count = json.loads(tally.read_bytes())["victim"] if tally.exists() else 0
        self.surrogate_queries = 0
        # By task key, its model's probabilities for the original; zeros if it named no class.
        self.clean: dict[str, list[float]] = {}

    @property
    def queries(self) -> int:
        return self._counter.count

    @property
    def turns(self) -> list[int]:
        """The models in the order in which texts are dealt out. The victim gets every other one."""
        others = list(range(1, len(self.surrogates) + 1))
        return others if self.victim is None else [m for s in others for m in (0, s)] or [0]

    def first_answer(self, text: Text) -> Answer:
        """The victim's own answer, from which its classes follow."""
        with self._asking():
            self._counter.spend(1)
            if (victim := self._tallied()).chat:
                return np.nan_to_num(victim.where_answered([text])[0]).tolist()
            return victim.ask([text])[0]

    def __call__(self, asked: Sequence[tuple[Task, Text]]) -> list[np.ndarray]:
        """Each text's probabilities, from its task's model. A repeated text is sent once."""
        answers: dict[tuple[int, Text], np.ndarray] = {}
        for model in sorted({task.model for task, _ in asked}):
            texts = list(dict.fromkeys(text for task, text in asked if task.model == model))
            if model == 0:
                # No cache, so that a resumed run spends what an unbroken one does.
                with self._asking():
                    scores = self._counter.ask_afresh(texts)
            else:
                scores = self.surrogates[model - 1](texts, mixed=True)
                self.surrogate_queries += len(texts)
            answers.update(zip([(model, text) for text in texts], scores, strict=True))
        return [self._for_task(answers[task.model, text], task) for task, text in asked]

    def classified_correctly(self, tasks: Sequence[Task]) -> list[Task]:
        new = [task for task in tasks if task.key not in self.clean]
        for task, scores in zip(new, self([(task, task.original) for task in new]), strict=True):
            self.clean[task.key] = scores.tolist()
        answered = [task for task in tasks if any(self.clean[task.key])]
        return [task for task in answered if np.argmax(self.clean[task.key]) == task.label]

    def _for_task(self, scores: np.ndarray, task: Task) -> np.ndarray:
        if np.isnan(scores).any():  # a chat model named no class, so a rewrite did no damage
            return np.array(self.clean.get(task.key) or np.zeros_like(scores))
        # A tag has no rival, so its being off is put in the place of one.
        if task.model or self.reader.kind != "tags":
            return scores
        shares = np.zeros_like(scores)
        shares[[task.label, task.label - 1]] = scores[task.label], 1 - scores[task.label]
        return shares

    def _tallied(self) -> LoadedModel:
        """The victim, once the queries that it is about to get are on disk."""
        assert self.victim is not None
        write_json(self._tally, {"victim": self.queries})
        return self.victim

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except BudgetSpent:
            raise LimitReached(f"the cap of {self.cap:,} victim queries") from None
        except VictimError as error:
            cause = str(error).rstrip(".")
            raise InputError(f"{cause}. The same command resumes the run.") from error

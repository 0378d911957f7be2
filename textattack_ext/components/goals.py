"""Goal functions. In both, only the victim's verdict is success."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText, logger

from textattack_ext.components.victim import Victim
from textattack_ext.config import SURROGATE_PRESETS
from textattack_ext.data import Text
from textattack_ext.data.labels import are_named, checked_classes, unnamed_classes
from textattack_ext.errors import InputError
from textattack_ext.victims import surrogates as stand_ins
from textattack_ext.victims.answers import answer_alike, log_odds
from textattack_ext.victims.loading import same_model


class VictimGoal(UntargetedClassification):
    """Untargeted classification that keeps the victim's probabilities as they are."""

    def __init__(self, model_wrapper: ModelWrapper, **options: Any) -> None:
        # The stock check warns about every goal function that is not in its own table.
        level = logger.level
        logger.setLevel(logging.ERROR)
        try:
            super().__init__(Victim.of(model_wrapper), **options)
        finally:
            logger.setLevel(level)

    def _process_model_outputs(self, inputs: Any, scores: torch.Tensor) -> torch.Tensor:
        return scores

    def _should_skip(self, model_output: torch.Tensor, attacked_text: AttackedText) -> bool:
        label = self.ground_truth_output
        if not isinstance(label, int) or not 0 <= label < len(model_output):
            raise InputError(
                f"The label {label!r} of {attacked_text.text[:60]!r} is not one of the victim's "
                f"class indices, 0 to {len(model_output) - 1}."
            )
        return bool(super()._should_skip(model_output, attacked_text))


@dataclass(frozen=True)
class Vote:
    """What the surrogates make of one text. One is fooled if it gives any but the true class."""

    true_class_probability: dict[str, float]
    labels: dict[str, int]
    fooled: int
    # Each surrogate's probability for the label that it gave.
    confidence: dict[str, float]

    @property
    def carried(self) -> bool:
        return self.fooled >= math.ceil(len(self.labels) / 2)

    @property
    def log_odds(self) -> np.ndarray:
        """Each surrogate's, for the true class."""
        return log_odds(np.array(list(self.true_class_probability.values())))

    @property
    def support(self) -> float:
        return float(self.log_odds.mean())


class SurrogateEnsembleGoal(VictimGoal):
    """Adds surrogates, which a search may ask to `vote` without spending victim queries.

    They load at the first example, because a data set's label names arrive only with it.
    `fallback` serves where the classes have names that none of them knows.
    """

    def __init__(
        self,
        model_wrapper: ModelWrapper,
        surrogates: Sequence[stand_ins.SurrogateSource] = SURROGATE_PRESETS["default"],
        *,
        classes: Sequence[str] | None = None,
        fallback: stand_ins.SurrogateSource | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model_wrapper, **options)
        self._sources = [stand_ins.checked_source(source) for source in surrogates]
        self._fallback = fallback and stand_ins.checked_source(fallback)
        self._classes = None if classes is None else checked_classes(classes)
        self._loaded: dict[tuple[str, ...], list[stand_ins.Surrogate]] = {}
        self._votes: dict[Text, Vote] = {}
        self._phrases: dict[tuple[Any, ...], dict[str, np.ndarray]] = {}
        self._fields = 1
        self._said: set[str] = set()
        # For the current example: those that vote, and the distinct texts that they were shown.
        self.surrogates: list[stand_ins.Surrogate] = []
        self.surrogate_queries = 0

    def init_attack_example(self, attacked_text: AttackedText, ground_truth_output: int) -> Any:
        result, search_over = super().init_attack_example(attacked_text, ground_truth_output)
        classes = self._class_names(attacked_text, len(result.raw_output))
        self._votes, self.surrogate_queries = {}, 0
        self._fields = len(attacked_text.column_labels)
        self.surrogates = [
            s for s in self.load_surrogates(classes) if not self._is_victim(s, result)
        ]
        if not self.surrogates:
            hint = "" if are_named(classes) else " Name the classes with classes=[...]."
            self._say(
                f"No surrogate fits the victim's classes ({', '.join(classes)}), so the victim "
                f"alone guides the search, within the query budget.{hint}"
            )
        return result, search_over

    def load_surrogates(self, classes: tuple[str, ...]) -> list[stand_ins.Surrogate]:
        classes = self._classes or classes
        if classes not in self._loaded:
            self._loaded[classes] = self._load(self._sources, classes)
            if not self._loaded[classes] and self._fallback and are_named(classes):
                self._loaded[classes] = self._load([self._fallback], classes)
        return self._loaded[classes]

    def vote(self, texts: Sequence[Text]) -> list[Vote]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._votes]:
            self.surrogate_queries += len(new)
            answers = {s.name: s(new, mixed=True) for s in self.surrogates}
            for row, text in enumerate(new):
                labels = {name: int(scores[row].argmax()) for name, scores in answers.items()}
                self._votes[text] = Vote(
                    {name: float(s[row, self.ground_truth_output]) for name, s in answers.items()},
                    labels,
                    sum(label != self.ground_truth_output for label in labels.values()),
                    {name: float(scores[row].max()) for name, scores in answers.items()},
                )
        return [self._votes[text] for text in texts]

    def support_for_phrases(self, phrases: Sequence[str]) -> np.ndarray:
        """The surrogates' mean log-odds of the true class, for wording that no example changes.

        Each surrogate reads a phrase once, so this is not among an example's `surrogate_queries`.
        """
        columns = []
        for surrogate in self.surrogates:
            known = self._phrases.setdefault((surrogate.name, *surrogate.columns), {})
            if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in known]:
                texts = [
                    phrase if self._fields == 1 else (phrase,) * self._fields for phrase in new
                ]
                known.update(zip(new, log_odds(surrogate(texts)), strict=True))
            columns.append([known[phrase][self.ground_truth_output] for phrase in phrases])
        return np.mean(columns, axis=0)

    def _class_names(self, text: AttackedText, count: int) -> tuple[str, ...]:
        if self._classes and len(self._classes) != count:
            raise InputError(f"classes names {len(self._classes)} classes; the victim has {count}.")
        known = (self.model.classes, text.attack_attrs.get("label_names"))
        fitting = [tuple(map(str, names)) for names in known if names and len(names) == count]
        return self._classes or next(filter(are_named, fitting), unnamed_classes(count))

    def _load(self, sources: Sequence[Any], classes: tuple[str, ...]) -> list[stand_ins.Surrogate]:
        loaded: list[stand_ins.Surrogate] = []
        for source in sources:
            name = stand_ins.name_of(source)
            if source is self.model.wrapper or same_model(name, self.model.name):
                self._say(f"The surrogate {name} is the victim, and is left out.")
            elif (surrogate := stand_ins.load_surrogate(source, classes)) is None:
                self._say(
                    f"The surrogate {name} lacks some of the victim's classes, and is left out."
                )
            else:
                # One model may serve twice, with two prompts.
                taken = any(other.name == name for other in loaded)
                loaded.append(
                    replace(surrogate, name=f"{name} #{len(loaded) + 1}") if taken else surrogate
                )
        return loaded

    def _is_victim(self, surrogate: stand_ins.Surrogate, result: Any) -> bool:
        """Recognise the victim by its answer, whatever name, folder or function it hides behind."""
        answer = surrogate([result.attacked_text.tokenizer_input])[0]
        same = answer_alike(answer, result.raw_output)
        if same:
            self._say(
                f"The surrogate {surrogate.name} answers just as the victim, and is left out."
            )
        return same

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            logger.warning(message)

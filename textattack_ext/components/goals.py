"""Goal functions. In both, only the victim's verdict is success."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from textattack.goal_function_results import GoalFunctionResult
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText, logger

from textattack_ext.components.victim import Victim
from textattack_ext.config import SURROGATE_PRESETS
from textattack_ext.data import Text
from textattack_ext.data.labels import are_named, checked_classes, unnamed_classes
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError, VictimError
from textattack_ext.results.records import is_right, repeats_needed
from textattack_ext.victims import surrogates as stand_ins
from textattack_ext.victims.answers import log_odds, single_number_error
from textattack_ext.victims.chat import NO_CLASS, TRIES_FOR_AN_ORIGINAL
from textattack_ext.victims.classes import find_direction
from textattack_ext.victims.counter import QueryCounter
from textattack_ext.victims.loading import same_model

# The key in `attack_attrs` that tells a candidate from a probe, which only ranks words.
CANDIDATE = "candidate"
MISCLASSIFIED = "The victim already misclassifies the original."


def names_a_class(probabilities: np.ndarray) -> bool:
    return not np.isnan(probabilities).any()


class VictimGoal(UntargetedClassification):
    """Reached when the victim gives any other class or, if there is one, `target_class`.

    Examples of another class than `source_class` are skipped. Both are names or indices.
    """

    def __init__(
        self,
        model_wrapper: ModelWrapper,
        *,
        classes: Sequence[str] | None = None,
        source_class: str | int | None = None,
        target_class: str | int | None = None,
        answers: str | None = None,
        timeout: float | None = None,
        **stock: Any,
    ) -> None:
        victim = Victim.of(model_wrapper)
        victim.loaded.configure(answers=answers, timeout=timeout)
        # The stock check warns about every goal function that is not in its own table.
        level = logger.level
        logger.setLevel(logging.ERROR)
        try:
            super().__init__(victim, **stock | {"use_cache": False})
        finally:
            logger.setLevel(level)
        self._given_classes = None if classes is None else checked_classes(classes)
        # The class names for the current example.
        self.classes: tuple[str, ...] = ()
        self.direct(source_class, target_class)
        self.counter = QueryCounter(victim.loaded)

    def direct(self, source_class: str | int | None, target_class: str | int | None) -> None:
        self.source_class, self.target_class = source_class, target_class

    def init_attack_example(self, attacked_text: AttackedText, ground_truth_output: int) -> Any:
        victim, label = self.model, ground_truth_output
        self.initial_attacked_text, self.ground_truth_output = attacked_text, label
        self.counter = victim.counter = QueryCounter(
            victim.loaded.where_answered,
            self.query_budget,
            known=victim.known,
            batch_size=self.batch_size,
        )
        self.candidates_sent: list[AttackedText] = []
        # Whether the budget has cut a batch, and the queries held back to repeat a success.
        self.cut_short, self.reserved = False, 0
        probabilities = self._first_answer(attacked_text)
        if not isinstance(label, int) or not 0 <= label < len(probabilities):
            raise InputError(
                f"The label {label!r} of {attacked_text.text[:60]!r} is not one of the victim's "
                f"class indices, 0 to {len(probabilities) - 1}."
            )
        source, self._target = find_direction(self.source_class, self.target_class, self.classes)
        self.skip_reason = None
        if source not in (None, label):
            self.skip_reason = "The example is not of the source class."
        elif label == self._target:
            self.skip_reason = "The example is already of the target class."
        elif not names_a_class(probabilities):
            self.skip_reason = NO_CLASS
        elif not is_right(probabilities.tolist(), label, victim.loaded.reader.kind):
            self.skip_reason = MISCLASSIFIED
        self._clean = np.nan_to_num(probabilities, nan=1 / len(probabilities))
        return self._result(attacked_text, self._clean, check_skip=True), not self.left

    def _first_answer(self, text: AttackedText) -> np.ndarray:
        """The answer to the original. It also settles `classes`."""
        sources = self._given_classes, self.model.classes, text.attack_attrs.get("label_names")
        known = [tuple(map(str, names)) for names in sources if names]
        # They place the answers that come by name.
        self.model.loaded.reader.classes = next(iter(known), None)
        try:
            if self.model.loaded.may_be_regression:
                raise single_number_error(None)
            probabilities = self._ask_about_original(text.tokenizer_input)
        except VictimError as error:
            if "--answers" not in str(error):
                raise
            raise VictimError(f"{error} A recipe takes the option as ^answers='...'.") from None
        count = len(probabilities)
        if self._given_classes and len(self._given_classes) != count:
            raise InputError(f"classes names {len(known[0])} classes; the victim has {count}.")
        fitting = [names for names in known if len(names) == count] + [unnamed_classes(count)]
        self.classes = self._given_classes or next(filter(are_named, fitting), fitting[0])
        return probabilities

    def _ask_about_original(self, text: Text) -> np.ndarray:
        counter = self.counter
        (row,) = counter([text])
        while not names_a_class(row) and counter.count < min(TRIES_FOR_AN_ORIGINAL, counter.budget):
            row = counter.answers[text] = counter.ask_afresh([text])[0]
        if chat := self.model.loaded.chat:  # a benchmark's clean prediction may have taken several
            counter.spend(int(min(chat.failed_tries[text], counter.left)))
        return row

    @property
    def num_queries(self) -> int:
        return self.counter.count

    @property
    def left(self) -> float:
        """The queries that the search may still spend."""
        return max(0, self.counter.left - self.reserved)

    @property
    def repeats(self) -> int:
        """How often a success is to be sent again."""
        victim = self.model.loaded
        return 0 if victim.deterministic else repeats_needed(victim.reader.kind)

    def get_results(
        self, attacked_text_list: Sequence[AttackedText], check_skip: bool = False
    ) -> tuple[list[GoalFunctionResult], bool]:
        """As many results as the budget allows, and whether it is spent."""
        waiting, results = list(attacked_text_list), []
        repeats = self.repeats > 0
        while waiting and self.left:
            size = int(min(len(waiting), self.left))
            # The last query waits, since a success among the others needs it for its repeat.
            if repeats and 1 < size == self.counter.left:
                size -= 1
            batch, waiting = waiting[:size], waiting[size:]
            answers = self.counter([text.tokenizer_input for text in batch])
            for text, probabilities in zip(batch, answers, strict=True):
                # An answer that names no class has cost its query, and shows no progress.
                answered = names_a_class(probabilities)
                shown = probabilities if answered else self._clean
                results.append(self._result(text, shown, check_skip))
                if answered and text.attack_attrs.get(CANDIDATE):
                    self.candidates_sent.append(text)
                    self.reserved |= repeats and self.reached(probabilities)
        self.cut_short |= bool(waiting)
        return results, not self.left

    def reached(self, probabilities: np.ndarray) -> bool:
        label, target, kind = self.ground_truth_output, self._target, self.model.loaded.reader.kind
        if not names_a_class(probabilities):
            return False
        if self.target_max_score:
            return bool(probabilities[label] < self.target_max_score)
        row = probabilities.tolist()
        return not is_right(row, label, kind) and (target is None or is_right(row, target, kind))

    def progress(self, probabilities: np.ndarray) -> np.ndarray:
        """For each row, the probability that the goal is reached."""
        lost = 1 - probabilities[..., self.ground_truth_output]
        if self._target is None:
            return lost
        gained = probabilities[..., self._target]
        return np.minimum(lost, gained) if self.model.loaded.reader.kind == "tags" else gained

    def margin(self, probabilities: np.ndarray) -> float:
        """How far the goal is, in log-odds. Of many classes, one can win far below one half."""
        if self.model.loaded.reader.kind == "tags":
            return -float(log_odds(self.progress(probabilities)))
        wanted = self.ground_truth_output if self._target is None else self._target
        own, rival = probabilities[wanted], np.delete(probabilities, wanted).max()
        lead = float(log_odds(own / max(own + rival, 1e-300)))
        return lead if self._target is None else -lead

    def clear_cache(self) -> None:
        self.model.counter = None
        self.counter.answers.clear()
        self.candidates_sent = []

    def extra_repr_keys(self) -> list[str]:
        return [key for key in ("source_class", "target_class") if getattr(self, key) is not None]

    def _result(
        self, text: AttackedText, probabilities: np.ndarray, check_skip: bool
    ) -> GoalFunctionResult:
        output = torch.tensor(probabilities)
        shown, label = int(probabilities.argmax()), self.ground_truth_output
        status = self._get_goal_status(output, text, check_skip=check_skip)
        score = self._get_score(output, text)
        return self._goal_function_result_type()(
            text, output, shown, status, score, self.num_queries, label
        )

    def _is_goal_complete(self, model_output: torch.Tensor, _: AttackedText) -> bool:
        return self.reached(model_output.numpy())

    def _get_score(self, model_output: torch.Tensor, _: AttackedText) -> float:
        return float(self.progress(model_output.numpy()))

    def _should_skip(self, model_output: torch.Tensor, _: AttackedText) -> bool:
        return self.skip_reason is not None

    def _process_model_outputs(self, inputs: Any, scores: torch.Tensor) -> torch.Tensor:
        return scores


@dataclass(frozen=True)
class Vote:
    """What the surrogates make of one text. One is fooled if its answer reaches the goal."""

    # With a target class, each surrogate's probability for any but that class.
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
        """Each surrogate's, that the goal is not reached."""
        return log_odds(np.array(list(self.true_class_probability.values())))

    @property
    def true_class_log_odds(self) -> float:
        """The surrogates' mean."""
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
        fallback: stand_ins.SurrogateSource | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model_wrapper, **options)
        self._sources = [stand_ins.checked_source(source) for source in surrogates]
        self._fallback = fallback and stand_ins.checked_source(fallback)
        self._loaded: dict[tuple[str, ...], list[stand_ins.Surrogate]] = {}
        self._fallbacks: dict[tuple[str, ...], list[stand_ins.Surrogate]] = {}
        self._votes: dict[Text, Vote] = {}
        self._said: set[str] = set()
        self._fixed = False
        self.reading = ReadOptions()
        # For the current example: those that vote, and the distinct texts that they were shown.
        self.surrogates: list[stand_ins.Surrogate] = []
        self.surrogate_queries = 0

    def init_attack_example(self, attacked_text: AttackedText, ground_truth_output: int) -> Any:
        result, search_over = super().init_attack_example(attacked_text, ground_truth_output)
        self._votes, self.surrogate_queries = {}, 0
        if not self._fixed:
            self._choose(self.classes, self.counter.answers)
        return result, search_over

    def fix_surrogates(
        self, classes: tuple[str, ...], clean: Mapping[Text, Any], reading: ReadOptions
    ) -> None:
        """Load them now, and choose them once for a whole run by the victim's `clean` answers."""
        self.reading, self._fixed = reading, True
        self._choose(self._given_classes or classes, clean)

    def vote(self, texts: Sequence[Text]) -> list[Vote]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._votes]:
            self.surrogate_queries += len(new)
            answers = {s.name: s(new, mixed=True) for s in self.surrogates}
            for index, text in enumerate(new):
                rows = {name: scores[index] for name, scores in answers.items()}
                self._votes[text] = Vote(
                    {name: float(1 - self.progress(row)) for name, row in rows.items()},
                    {name: int(row.argmax()) for name, row in rows.items()},
                    sum(map(self.reached, rows.values())),
                    {name: float(row.max()) for name, row in rows.items()},
                )
        return [self._votes[text] for text in texts]

    def _choose(self, classes: tuple[str, ...], clean: Mapping[Text, Any]) -> None:
        if classes not in self._loaded:
            self._loaded[classes] = self._load(self._sources, classes)
        self.surrogates = []
        for surrogate in self._loaded[classes]:
            if surrogate.is_victim(clean):
                self._say(
                    f"The surrogate {surrogate.name} answers just as the victim, and is left out."
                )
            else:
                self.surrogates.append(surrogate)
        if not self.surrogates and self._fallback and are_named(classes):
            if classes not in self._fallbacks:
                self._fallbacks[classes] = self._load([self._fallback], classes)
            self.surrogates = self._fallbacks[classes]
        if not self.surrogates:
            hint = "" if are_named(classes) else " Name the classes with classes=[...]."
            self._say(
                f"No surrogate fits the victim's classes ({', '.join(classes)}), so the victim "
                f"alone guides the search, within the query budget.{hint}"
            )

    def _load(self, sources: Sequence[Any], classes: tuple[str, ...]) -> list[stand_ins.Surrogate]:
        loaded: list[stand_ins.Surrogate] = []
        victim = self.model.loaded
        for source in sources:
            name = stand_ins.name_of(source)
            if source is victim.source or same_model(name, victim.name):
                self._say(f"The surrogate {name} is the victim, and is left out.")
            elif (
                surrogate := stand_ins.load_surrogate(source, classes, reading=self.reading)
            ) is None:
                # With a fallback, the user chose none of them.
                if not self._fallback:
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

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            logger.warning(message)

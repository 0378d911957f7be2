"""One attack on one example, as a record."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textattack_ext.components import CheckedAttack, VictimGoal
from textattack_ext.components.attack import INCONSISTENT, UNREPEATED
from textattack_ext.components.results import ExplainedResult
from textattack_ext.components.text import ExactText
from textattack_ext.data import Example, Text, text_fields
from textattack_ext.errors import VictimError, describe
from textattack_ext.models.runtime.scheduler import clock
from textattack_ext.results.records import Record, StoredText, is_right
from textattack_ext.text.alignment import word_edit_distance
from textattack_ext.victims.chat import NO_CLASS, TRIES_FOR_AN_ORIGINAL
from textattack_ext.victims.surrogates import Surrogate


class Job(NamedTuple):
    attack: str
    example: Example
    columns: tuple[str, ...]
    # The victim's probabilities for the original, or why it gave none.
    clean: list[float] | str

    @property
    def key(self) -> tuple[str, int]:
        return self.attack, self.example.id

    def stored(self, text: Text) -> StoredText:
        return text if isinstance(text, str) else dict(zip(self.columns, text, strict=True))

    def error(self, reason: str | None) -> Record:
        return Record(
            attack=self.attack,
            example_id=self.example.id,
            original=self.stored(self.example.text),
            label=self.example.label,
            file_label=self.example.file_label,
            outcome="error",
            victim_queries=1,
            reason=reason,
            original_probabilities=None if isinstance(self.clean, str) else self.clean,
        )


def attack_row(job: Job, attack: CheckedAttack, transfer_models: Sequence[Surrogate]) -> Record:
    if isinstance(job.clean, str) and job.clean.startswith(NO_CLASS):
        tries = min(TRIES_FOR_AN_ORIGINAL, attack.goal_function.query_budget)
        return replace(job.error(job.clean), outcome="skipped", victim_queries=tries)
    if isinstance(job.clean, str):
        return job.error(job.clean)
    example, goal = job.example, attack.goal_function
    goal.model.known = {example.text: np.array(job.clean)}
    text = ExactText(OrderedDict(zip(job.columns, text_fields(example.text), strict=True)))
    started = clock()
    try:
        result = attack.attack(text, example.label)
        seconds = clock() - started
        record = replace(
            job.error(result.reason),
            outcome="error" if result.reason == INCONSISTENT else result.outcome,
            untried=result.untried,
            **_search_details(text, example.label, result.details),
        )
        if record.succeeded:
            record = _with_success(record, job, goal, result, transfer_models)
    except (Exception, SystemExit) as error:
        blame = "" if isinstance(error, VictimError) else "The attack failed: "
        record, seconds = job.error(blame + describe(error)), clock() - started
    return replace(record, victim_queries=goal.num_queries, seconds=seconds)


def _with_success(
    record: Record,
    job: Job,
    goal: VictimGoal,
    result: ExplainedResult,
    transfer_models: Sequence[Surrogate],
) -> Record:
    original, found = job.example.text, result.perturbed_result.attacked_text.tokenizer_input

    def transfers(model: Surrogate) -> bool | None:
        before, after = model([original, found])
        was_right = is_right(before.tolist(), record.label, goal.model.loaded.reader.kind)
        # A chat model that names no class favours none.
        return goal.reached(after) if was_right and np.ptp(before) and np.ptp(after) else None

    details, voters = result.details, getattr(goal, "surrogates", ())
    return replace(
        record,
        adversarial=job.stored(found),
        adversarial_probabilities=result.perturbed_result.raw_output.tolist(),
        gates=details["gates"].scores,
        edit_distance=sum(map(word_edit_distance, text_fields(original), text_fields(found))),
        swaps=details.get("swaps", []),
        further_successes=[job.stored(text) for text in details.get("successes", ())[1:]],
        notes=["Holds homoglyphs."] * bool(details.get("homoglyphs"))
        + [UNREPEATED] * (result.repeats == 0),
        repeats=result.repeats,
        surrogates_fooled=goal.vote([found])[0].fooled if voters else None,
        transfer={model.name: transfers(model) for model in transfer_models},
    )


def _search_details(text: ExactText, label: int, details: dict[str, Any]) -> dict[str, Any]:
    votes, original = list(details.get("votes", {}).values()), details.get("original_vote")
    tallies = {}
    for name, first_label in original.labels.items() if original else ():
        # A surrogate that is wrong from the start would seem fooled by everything.
        if first_label == label:
            fooled = [vote.confidence[name] for vote in votes if vote.labels[name] != label]
            tallies[name] = {
                "candidates": len(votes),
                "fooled": len(fooled),
                "confidence": sum(fooled),
            }
    return {
        "word_weights": [
            [*text.word_spans[i], round(w, 4)] for i, _, w in details.get("word_weights", ())
        ],
        "surrogate_queries": details.get("surrogate_queries", 0),
        "surrogates": tallies,
    }

"""Checkpoints of format 1, which releases 0.2.0 to 0.4.0 wrote."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textattack_ext.config import BASE_POLICY, BUNDLED_POLICY
from textattack_ext.training.settings import TrainSettings
from textattack_ext.training.targets import LimitReached, TargetModels
from textattack_ext.training.tasks import Task

logger = logging.getLogger(__name__)

# Format 1 holds every weight of its adapter, so the policy bundled then is not needed.
_BUNDLED_RANK = 8
_ASKED_AGAIN, _TOLERANCE = 10, 0.05


def settings_of_format_1(settings: TrainSettings) -> TrainSettings:
    """Such a run was begun from another bundled policy, and before the meaning gate."""
    if settings.gates.constraints != "paper":
        logger.warning("This run was begun under --constraints paper, and goes on under them.")
    # Its validations' rewards are on another scale.
    gates = replace(settings.gates, constraints="paper")
    settings = replace(settings, gates=gates, keep_by="successes")
    if settings.policy == BUNDLED_POLICY:
        return replace(settings, policy=BASE_POLICY, adapter_rank=_BUNDLED_RANK)
    return settings


def is_same_run(saved: dict[str, Any], held_out: Sequence[Task], targets: TargetModels) -> bool:
    """Its digest covers settings that are gone, so some of its answers are asked for again."""
    validated = {key for key in saved["clean"] if key.startswith("validation")}
    if validated != {task.key for task in held_out}:
        return False
    tasks = held_out[:_ASKED_AGAIN]
    try:
        answers = targets([(task, task.original) for task in tasks])
    except LimitReached:  # it can then only save what it has
        return True
    return np.allclose(answers, [saved["clean"][task.key] for task in tasks], atol=_TOLERANCE)


def state_of_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """A run in the search stage, which is gone, goes on to imitate what it had found."""
    run = {key: value for key, value in saved["run"].items() if key != "search_record"}
    if run["stage"] == "search":
        run |= {"stage": "warm start", "step": 0}
    answers = saved.get("answers") or ("logits" if saved.get("logits") else None)
    return saved | {"run": run, "answers": answers, "is_from_format_1": True}

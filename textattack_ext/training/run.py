"""The stages of a training run, with its limits, validations and checkpoints."""

import math
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from textattack_ext.errors import InputError
from textattack_ext.models.runtime.batching import plan_batches
from textattack_ext.training.checkpoint import Checkpoint
from textattack_ext.training.distributed import ProcessGroup, Replica
from textattack_ext.training.loop import imitation_loss, reinforce
from textattack_ext.training.progress import Progress
from textattack_ext.training.reward import Reward, Score
from textattack_ext.training.targets import LimitReached
from textattack_ext.training.tasks import Task

CHECKPOINT_SECONDS = 60
STAGES = ("start", "warm start", "policy gradient", "finished")
# The share of the time by which the warm start ends.
_WARM_START_ENDS = 0.5
_WARM_BATCH = 16
_WARMUP_STEPS = 10
_BEST_EDITS = 3
_DECODED_ON_A_CPU, _DECODED_ON_A_GPU = 4, 32


@dataclass
class State:
    """With the weights and the optimiser, all that a resumed run needs."""

    stage: str = STAGES[0]
    step: int = 0
    seconds: float = 0.0
    pairs: list[list[str]] = field(default_factory=list)
    baselines: dict[str, float] = field(default_factory=dict)
    # How many baselines have been refreshed since the last update.
    refreshed: int = 0
    log: list[dict[str, Any]] = field(default_factory=list)
    validations: list[dict[str, Any]] = field(default_factory=list)
    # The share of the limits that the last validation took, and the last update.
    validation_cost: float = 0.0
    step_cost: float = 0.0
    stopped_by: str | None = None


class Run:
    def __init__(
        self,
        group: ProcessGroup,
        reward: Reward,
        training: list[Task],
        held_out: list[Task],
        checkpoint: Checkpoint,
        progress: Progress,
        saved: dict[str, Any] | None,
    ) -> None:
        self.group, self.reward, self.checkpoint = group, reward, checkpoint
        self.policy = group.replica.policy
        self.training, self.held_out, self.progress = training, held_out, progress
        self.settings, self.targets = reward.settings, reward.targets
        self.state, self.best_weights = State(), self.policy.weights()
        self._is_from_format_1 = bool(saved and saved["is_from_format_1"])
        if saved:
            self._resume(saved)
        group.copy_weights()
        self._saved = time.monotonic()
        self._started = self._saved - self.state.seconds

    @property
    def best(self) -> dict[str, Any] | None:
        """The earliest of the best validations."""
        first = self.settings.keep_by
        return max(self.state.validations, key=lambda v: (v[first], v["reward"]), default=None)

    def finish(self, begin: Callable[[], None]) -> None:
        """`begin` runs first, unless the run is resumed, and may query the victim."""
        stages = (self._validate, self._warm_start, self._policy_gradient)
        try:
            if not self.checkpoint.path.exists():
                begin()
            for index, stage in enumerate(stages):
                if self.state.stage == STAGES[index]:
                    stage()
                    self.state.stage, self.state.step = STAGES[index + 1], 0
                    self.policy.optimizer.state.clear()
                    self.save()
        except LimitReached as limit:
            self.state.stage, self.state.stopped_by = STAGES[-1], str(limit)
            self.save()
        finally:
            self.progress.close()

    def _warm_start(self) -> None:
        state, settings, paraphraser = self.state, self.settings, self.policy.paraphraser
        pairs = [
            (prompt.source, target)
            for sentence, rewrite in state.pairs
            if (prompt := paraphraser.prompt(sentence))
            and (target := paraphraser.target(prompt, rewrite))
        ]
        lengths = [len(target) for _, target in pairs]
        plan = plan_batches(lengths, _WARM_BATCH, settings.warm_epochs, settings.seed)

        while state.step < len(plan) and self._shares()[0] < _WARM_START_ENDS:
            rate = min((state.step + 1) / _WARMUP_STEPS, 1 - state.step / len(plan))
            batch = [pairs[index] for index in plan[state.step]]
            losses = self.group.update(batch, imitation_loss, settings.warm_learning_rate * rate)
            self._record(len(plan), loss=statistics.fmean(losses))
        state.pairs = []
        if state.step:
            self._validate()

    def _policy_gradient(self) -> None:
        state, settings = self.state, self.settings
        per_epoch = math.ceil(len(self.training) / settings.batch_size)
        steps = min(
            per_epoch * settings.epochs, np.inf if settings.steps is None else settings.steps
        )
        interval = settings.validate_every or per_epoch
        while True:
            # Room is left to validate the last weights, which could otherwise never be kept.
            out_of_room = (
                self._spent() + 1.5 * (state.validation_cost + state.step_cost) + 0.02 >= 1
            )
            last = state.validations[-1]
            is_new = state.step and (last["stage"], last["step"]) != (state.stage, state.step)
            if is_new and (state.step % interval == 0 or state.step >= steps or out_of_room):
                self._validate()
                if self._should_stop_early():
                    state.stopped_by = "early stopping"
                    return
            if state.step >= steps:
                return
            if out_of_room:
                raise LimitReached(self._nearest_limit())
            if settings.refresh_baselines and state.step % interval == 0:
                self._refresh_baselines()
            epoch, place = divmod(state.step, per_epoch)
            order = np.random.default_rng([settings.seed, epoch]).permutation(len(self.training))
            batch = [
                self.training[i]
                for i in order[place * settings.batch_size :][: settings.batch_size]
            ]
            self._record(int(steps), **self._update(batch, steps))

    def _update(self, batch: list[Task], steps: float) -> dict[str, Any]:
        before = self._shares()
        if not (tasks := self.targets.classified_correctly(batch)):
            return {}
        state, settings = self.state, self.settings
        # It seeds this step alone, so that a resumed run draws as an unbroken one.
        seed = int(np.random.default_rng([settings.seed, state.step]).integers(2**31))
        left = 1 - max(state.step / steps, self._spent())
        share = np.clip(left / settings.decay_share, 0, 1) if settings.decay_share else 1
        rate = float(share * settings.learning_rate)
        row = reinforce(self.group, self.reward, tasks, state.baselines, rate, seed)
        state.step_cost = float(max(self._shares() - before))
        return row

    def _validate(self) -> None:
        state, before = self.state, self._shares()
        if not (tasks := self.targets.classified_correctly(self.held_out)):
            raise InputError("Every validation text is misclassified, so none can be attacked.")
        scores = [own for _, own in self._scored_candidates(tasks)]
        # The search combines a few single edits, so more than the best one counts.
        counted = _BEST_EDITS if self.policy.by_edit else 1
        row = {
            "stage": state.stage,
            "step": state.step,
            "examples": len(tasks),
            "successes": sum(any(score.fooled for score in own) for own in scores),
            "reward": statistics.fmean(_mean_of_best(own, counted) for own in scores),
        }
        state.validations.append(row)
        state.validation_cost = float(max(self._shares() - before))
        if self.best is row:
            self.best_weights = self.policy.weights()
        self.progress.validated(row)

    def _refresh_baselines(self) -> None:
        """§3.4: each text's mean reward over its distinct candidates."""
        state = self.state
        tasks = self.targets.classified_correctly(self.training)[state.refreshed :]
        for task, scores in self._scored_candidates(tasks):
            state.baselines[task.key] = sum(score.reward for score in scores) / max(1, len(scores))
            state.refreshed += 1
            self._save_if_due()

    def _scored_candidates(self, tasks: list[Task]) -> Iterator[tuple[Task, list[Score]]]:
        size = self.group.size * (
            _DECODED_ON_A_CPU if self.policy.model.device.type == "cpu" else _DECODED_ON_A_GPU
        )
        for start in range(0, len(tasks), size):
            if self._shares()[0] >= 1:
                raise LimitReached(self._nearest_limit())
            some = tasks[start : start + size]
            rewrites = self.group.share(_decode, [task.sentence for task in some])
            yield from zip(some, self.reward.by_task(some, rewrites), strict=True)

    def _should_stop_early(self) -> bool:
        counts = [v["successes"] for v in self.state.validations if v["stage"] == self.state.stage]
        patience = self.settings.early_stop_after or np.inf
        return len(counts) > patience and counts[-1] <= statistics.median(counts)

    def _shares(self) -> np.ndarray:
        """The shares of the time and of the victim queries that are gone."""
        seconds = time.monotonic() - self._started
        limits = 60 * (self.settings.minutes or np.inf), self.targets.cap or np.inf
        return np.array([seconds, self.targets.queries]) / limits

    def _spent(self) -> float:
        return float(self._shares().max())

    def _nearest_limit(self) -> str:
        if self._shares().argmax():
            return f"the cap of {self.targets.cap:,} victim queries"
        return f"the time limit of {self.settings.minutes:g} minutes"

    def _record(self, steps: int, **measured: Any) -> None:
        state = self.state
        state.step, state.refreshed = state.step + 1, 0
        row = {"stage": state.stage, "step": state.step, **measured}
        state.log.append(row | {"victim_queries": self.targets.queries})
        self.progress.stepped(row, steps)
        self._save_if_due()

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved >= CHECKPOINT_SECONDS:
            self.save()

    def save(self) -> None:
        policy, targets, state = self.policy, self.targets, self.state
        state.seconds = time.monotonic() - self._started
        saved = {
            "run": asdict(state),
            "classes": targets.reader.classes,
            "clean": targets.clean,
            "answers": targets.reader.kind,
            "is_from_format_1": self._is_from_format_1,
            "surrogate_queries": targets.surrogate_queries,
            "micro_batch": policy.micro_batch,
        }
        self.checkpoint.save(
            policy.model, policy.optimizer, state.step, state=saved, best=self.best_weights
        )
        self.progress.write(state.log, state.validations)
        self.progress.draw(state.log, state.validations)
        self._saved = time.monotonic()

    def _resume(self, saved: dict[str, Any]) -> None:
        policy, targets = self.policy, self.targets
        self.checkpoint.restore(policy.model, policy.optimizer)
        self.best_weights = self.checkpoint.best()
        self.state = State(**saved["run"])
        policy.micro_batch = min(policy.micro_batch, saved["micro_batch"])
        targets.clean, targets.surrogate_queries = saved["clean"], saved["surrogate_queries"]
        targets.reader.kind = targets.reader.kind or saved["answers"]


def _decode(replica: Replica, sentences: Sequence[str]) -> list[list[str]]:
    policy, settings = replica.policy, replica.policy.settings
    return policy.paraphraser.rewrite_each(
        [(sentence, settings.seed) for sentence in sentences],
        decoder=policy.decoder,
        count=settings.candidates,
        max_tokens=settings.max_tokens,
    )


def _mean_of_best(scores: list[Score], count: int) -> float:
    return sum(sorted(score.reward for score in scores)[-count:]) / count

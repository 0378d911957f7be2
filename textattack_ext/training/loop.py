"""The training run, top to bottom: search, warm start, policy gradient."""

import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from textattack_ext.config import MASKED_LM
from textattack_ext.errors import InputError
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.models.runtime.batching import plan_batches
from textattack_ext.training.checkpoint import Checkpoint, read_state
from textattack_ext.training.distributed import ProcessGroup
from textattack_ext.training.progress import Progress
from textattack_ext.training.reward import Reward, pass_rates
from textattack_ext.training.search import MOST_QUERIES_A_TEXT, WarmStartSearch
from textattack_ext.training.targets import LimitReached
from textattack_ext.training.tasks import Task
from textattack_ext.training.work import (
    Episode,
    decode_candidates,
    draw_samples,
    imitation_loss,
    reinforce_loss,
)

CHECKPOINT_SECONDS = 60
STAGES = ("start", "search", "warm start", "policy gradient", "finished")
# The share of the time by which each stage ends; for the search, of the queries too.
_SEARCH_ENDS, _WARM_START_ENDS = 0.35, 0.65
_SEARCH_BATCH = _WARM_BATCH = 16
_WARMUP_STEPS = 10
_DECODED_ON_A_GPU = 32


@dataclass
class State:
    """With the weights and the optimiser, all that a resumed run needs."""

    stage: str = STAGES[0]
    step: int = 0
    seconds: float = 0.0
    pairs: list[list[str]] = field(default_factory=list)
    search_record: dict[str, list[float]] = field(default_factory=dict)
    baselines: dict[str, float] = field(default_factory=dict)
    # How many baselines have been refreshed since the last update.
    refreshed: int = 0
    log: list[dict[str, Any]] = field(default_factory=list)
    validations: list[dict[str, Any]] = field(default_factory=list)
    # The share of the limits that the last validation took.
    validation_cost: float = 0.0
    stopped_by: str | None = None

    @property
    def best(self) -> dict[str, Any] | None:
        """The earliest of the best validations."""
        return max(self.validations, key=lambda v: (v["successes"], v["reward"]), default=None)


class Run:
    def __init__(
        self,
        group: ProcessGroup,
        reward: Reward,
        training: list[Task],
        held_out: list[Task],
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> None:
        self.group, self.reward, self.checkpoint = group, reward, checkpoint
        self.policy = group.replica.policy
        self.training, self.held_out, self.progress = training, held_out, progress
        self.settings, self.targets = reward.settings, reward.targets
        self.state, self.best_weights = State(), self.policy.weights()
        if checkpoint.path.exists():
            self._resume()
        group.copy_weights()
        self._saved = time.monotonic()
        self._started = self._saved - self.state.seconds

    def finish(self, begin: Callable[[], None]) -> None:
        """`begin` runs first, unless the run is resumed, and may query the victim."""
        stages = (self._validate, self._search, self._warm_start, self._policy_gradient)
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

    def _search(self) -> None:
        state, tasks = self.state, self.training[: self.settings.search_examples]
        if not (tasks and self.settings.warm_epochs):
            return
        masked_lm = MaskedLM.load(MASKED_LM, "search_examples=0")
        search = WarmStartSearch(self.training, self.reward, masked_lm, state.search_record)
        affordable = int(_SEARCH_ENDS * (self.targets.cap or sys.maxsize) / MOST_QUERIES_A_TEXT)
        size = max(1, min(_SEARCH_BATCH, affordable // 4))
        steps = math.ceil(len(tasks) / size)
        while state.step < steps and self._spent() < _SEARCH_ENDS:
            batch = tasks[state.step * size :][:size]
            random = np.random.default_rng(self._entropy())
            state.pairs += search(self.targets.classified_correctly(batch), random)
            self._record(steps, pairs=len(state.pairs))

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
            out_of_room = self._spent() + 1.5 * state.validation_cost + 0.02 >= 1
            last = state.validations[-1]
            is_new = state.step and (last["stage"], last["step"]) != (state.stage, state.step)
            if is_new and (state.step % interval == 0 or state.step == steps or out_of_room):
                self._validate()
                if self._should_stop_early():
                    state.stopped_by = "early stopping"
                    return
            if state.step == steps:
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
            tasks = self.targets.classified_correctly(batch)
            self._record(int(steps), **(self._reinforce(tasks) if tasks else {}))

    def _reinforce(self, tasks: list[Task]) -> dict[str, Any]:
        """One update: sample rewrites, reward them, and make the better ones likelier."""
        policy, settings, baselines = self.policy, self.settings, self.state.baselines
        tasks = sorted(tasks, key=lambda task: len(task.prompt.source))
        draw = partial(draw_samples, settings=settings, entropy=self._entropy())
        drawn = self.group.share(draw, [task.prompt for task in tasks])
        scores = self.reward(
            [
                (task, policy.paraphraser.read(task.prompt, tokens))
                for task, samples in zip(tasks, drawn, strict=True)
                for tokens in samples
            ]
        )
        rewards = np.reshape([score.reward for score in scores], (len(tasks), -1))
        usual = statistics.fmean(baselines.values()) if baselines else 0.0
        episodes = [
            Episode(task.prompt.source, samples, earned, baselines.get(task.key, usual))
            for task, samples, earned in zip(tasks, drawn, rewards.tolist(), strict=True)
        ]
        loss_of = partial(reinforce_loss, settings=settings)
        notes = self.group.update(episodes, loss_of, settings.learning_rate)
        paid, kl, entropy = np.concatenate(notes, axis=1)
        if not settings.refresh_baselines:
            baselines.update(zip([t.key for t in tasks], paid.mean(axis=1).tolist(), strict=True))
        return {
            "samples": len(scores),
            "reward": float(rewards.mean()),
            "fooled": statistics.fmean(score.fooled for score in scores),
            "kl": float(kl.mean()),
            "entropy": float(entropy.mean()),
            "pass_rates": pass_rates(scores, self.group.replica.gates.names),
        }

    def _validate(self) -> None:
        state, before = self.state, self._shares()
        if not (tasks := self.targets.classified_correctly(self.held_out)):
            raise InputError("Every validation text is misclassified, so none can be attacked.")
        scores = [self.reward.best(task, rewrites)[1] for task, rewrites in self._candidates(tasks)]
        row = {
            "stage": state.stage,
            "step": state.step,
            "examples": len(tasks),
            "successes": sum(score.fooled for score in scores),
            "reward": statistics.fmean(score.reward for score in scores),
        }
        state.validations.append(row)
        state.validation_cost = float(max(self._shares() - before))
        if state.best is row:
            self.best_weights = self.policy.weights()
        self.progress.validated(row)

    def _refresh_baselines(self) -> None:
        """§3.4: each text's mean reward over its distinct candidates."""
        state = self.state
        tasks = self.targets.classified_correctly(self.training)[state.refreshed :]
        for task, rewrites in self._candidates(tasks):
            scores = self.reward([(task, rewrite) for rewrite in rewrites])
            state.baselines[task.key] = sum(score.reward for score in scores) / max(1, len(scores))
            state.refreshed += 1
            self._save_if_due()

    def _candidates(self, tasks: list[Task]) -> Iterator[tuple[Task, list[str]]]:
        decode = partial(decode_candidates, settings=self.settings)
        size = self.group.size * (
            1 if self.policy.model.device.type == "cpu" else _DECODED_ON_A_GPU
        )
        for start in range(0, len(tasks), size):
            if self._shares()[0] >= 1:
                raise LimitReached(self._nearest_limit())
            some = tasks[start : start + size]
            yield from zip(some, self.group.share(decode, [t.sentence for t in some]), strict=True)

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

    def _entropy(self) -> list[int]:
        """Seeds this step alone, so that a resumed run draws as an unbroken one."""
        return [self.settings.seed, STAGES.index(self.state.stage), self.state.step]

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
            "constraints": self.settings.gates.constraints,
            "surrogate_queries": targets.surrogate_queries,
            "micro_batch": policy.micro_batch,
        }
        self.checkpoint.save(
            policy.model, policy.optimizer, state.step, state=saved, best=self.best_weights
        )
        self.progress.write(state.log, state.validations)
        self.progress.draw(state.log, state.validations)
        self._saved = time.monotonic()

    def _resume(self) -> None:
        policy, targets = self.policy, self.targets
        self.checkpoint.restore(policy.model, policy.optimizer)
        saved, self.best_weights = read_state(self.checkpoint.path), self.checkpoint.best()
        self.state = State(**saved["run"])
        policy.micro_batch = min(policy.micro_batch, saved["micro_batch"])
        targets.clean, targets.surrogate_queries = saved["clean"], saved["surrogate_queries"]
        kind: Any = saved.get("answers") or ("logits" if saved.get("logits") else None)
        targets.reader.kind = targets.reader.kind or kind

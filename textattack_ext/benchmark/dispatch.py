"""Jobs dealt out to workers on Ray. Only the caller writes, so a redone job has one row."""

import logging
import math
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from textattack_ext.benchmark import cluster
from textattack_ext.benchmark.runner import Job
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.benchmark.worker import Worker
from textattack_ext.errors import InputError, describe
from textattack_ext.results.records import Record

logger = logging.getLogger(__name__)

# Deaths on one job before it is an error, and deaths in a row while loading before the run stops.
_TRIES = 3
# A worker's batches thin out towards the end of its jobs, so it gets several rounds of them.
_ROUNDS_AT_A_TIME = 4
_SECONDS_BEFORE_A_NOTICE = 180

Key = tuple[str, int]


def check_sendable(settings: BenchmarkSettings) -> None:
    try:
        cloudpickle.dumps(settings)
    except Exception as error:  # pickling runs the victim's own code
        raise InputError(
            f"The victim cannot be sent to workers. Name it as file.py:name. ({describe(error)})"
        ) from error


def rows_from_workers(
    settings: BenchmarkSettings,
    manifest: dict[str, Any],
    jobs: Sequence[Job],
    lost: Callable[[Job, str], Record],
) -> Generator[Record, None, None]:
    """Each job's row, once. `lost` makes that of a job which kills every worker that takes it."""
    with cluster.connected(settings.ray_address) as ray:
        crew = _Crew(ray, settings, manifest, jobs, lost)
        try:
            yield from crew.rows()
        finally:
            for hand in crew.hands:
                ray.kill(hand.actor)


@dataclass(eq=False)
class _Hand:
    actor: Any
    # The load under way, the stream of its jobs' rows, or None while it is idle.
    call: Any
    # How many examples it keeps in flight; 0 until it has loaded.
    at_once: int = 0
    jobs: dict[Key, Job] = field(default_factory=dict)


class _Crew:
    def __init__(
        self,
        ray: Any,
        settings: BenchmarkSettings,
        manifest: dict[str, Any],
        jobs: Sequence[Job],
        lost: Callable[[Job, str], Record],
    ) -> None:
        self._ray, self._waiting, self._lost = ray, deque(jobs), lost
        count = min(settings.workers, len(jobs))
        share = cluster.worker_share(cluster.free_resources(), count, cpu=settings.device == "cpu")
        self._remote = ray.remote(**share)(Worker)
        self._setup = settings, manifest, Path.cwd(), max(1, int(share["num_cpus"]))
        self._deaths: Counter[Key] = Counter()
        self._failed_loads = 0
        self.hands = [self._hire() for _ in range(count)]

    def rows(self) -> Iterator[Record]:
        while self._waiting or any(hand.jobs for hand in self.hands):
            hand = self._next_to_answer()
            try:
                if not hand.at_once:
                    hand.at_once, hand.call, self._failed_loads = self._ray.get(hand.call), None, 0
                    continue
                record = self._ray.get(next(hand.call))
            except self._ray.exceptions.RayError as error:
                yield from self._replace(hand, getattr(error, "cause", None) or error)
                continue
            del hand.jobs[record.attack, record.example_id]
            hand.call = hand.call if hand.jobs else None
            yield record

    def _hire(self) -> _Hand:
        actor = self._remote.remote()
        return _Hand(actor, actor.load.remote(*self._setup))

    def _next_to_answer(self) -> _Hand:
        for hand in self.hands:
            if hand.call is None and self._waiting:
                hand.jobs = self._deal(hand.at_once)
                hand.call = hand.actor.rows.remote(list(hand.jobs.values()))
        calls = [hand.call for hand in self.hands if hand.call is not None]
        while not (ready := self._ray.wait(calls, timeout=_SECONDS_BEFORE_A_NOTICE)[0]):
            if not any(hand.at_once for hand in self.hands):
                logger.warning("No worker is ready. They are loading, or the cluster has no room.")
        return next(hand for hand in self.hands if hand.call == ready[0])

    def _deal(self, at_once: int) -> dict[Key, Job]:
        most = 1 if at_once == 1 else _ROUNDS_AT_A_TIME * at_once
        size = min(most, math.ceil(len(self._waiting) / len(self.hands)))
        jobs = [self._waiting.popleft()]
        # A job's last try is alone, so that it cannot take others with it.
        while len(jobs) < size and not any(map(self._is_last_try, (jobs[0], self._waiting[0]))):
            jobs.append(self._waiting.popleft())
        return {job.key: job for job in jobs}

    def _is_last_try(self, job: Job) -> bool:
        return self._deaths[job.key] == _TRIES - 1

    def _replace(self, hand: _Hand, cause: BaseException) -> Iterator[Record]:
        if isinstance(cause, InputError):
            raise InputError(f"On a worker: {cause}") from cause
        self._failed_loads += not hand.at_once
        if self._failed_loads >= _TRIES + len(self.hands):
            raise InputError(
                "Workers keep failing while they load. If memory is short, try fewer --workers. "
                f"({describe(cause)})"
            ) from cause
        logger.warning("A worker died, and another takes its place. (%s)", describe(cause))
        self._ray.kill(hand.actor)
        self.hands[self.hands.index(hand)] = self._hire()
        for job in hand.jobs.values():
            if self._is_last_try(job):
                yield self._lost(job, f"Every worker that took it died. ({describe(cause)})")
            else:
                self._deaths[job.key] += 1
                self._waiting.appendleft(job)

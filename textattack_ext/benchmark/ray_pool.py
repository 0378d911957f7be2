"""Jobs dealt out to workers on Ray. Only the caller writes, so a redone job has one row."""

import logging
import math
import os
from collections import Counter, deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
import torch

import textattack_ext
from textattack_ext.benchmark import cluster, provenance
from textattack_ext.benchmark.rows import Job
from textattack_ext.benchmark.runner import Runner, load_victim
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.data import Text
from textattack_ext.errors import InputError, describe
from textattack_ext.models.chat.settings import names_chat_file
from textattack_ext.models.runtime.devices import using_device
from textattack_ext.models.runtime.loading import sharing_models
from textattack_ext.plugin.registry import stock_device
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record

logger = logging.getLogger(__name__)

# Deaths on one job before it is an error, and deaths in a row while loading before the run stops.
_TRIES = 3
# A worker's batches thin out towards the end of its jobs, so it gets several rounds of them.
_ROUNDS_AT_A_TIME = 4
_SECONDS_BEFORE_A_NOTICE = 180

Key = tuple[str, int]


def check_sendable(settings: BenchmarkSettings) -> None:
    for name in filter(names_chat_file, provenance.file_digests(settings)):
        raise InputError(
            f"One process counts and caps the requests to {name}. Leave out --workers, and raise "
            "the concurrency in that file."
        )
    try:
        cloudpickle.dumps(settings)
    except Exception as error:  # pickling runs the victim's own code
        raise InputError(
            f"The victim cannot be sent to workers. Name it as file.py:name. ({describe(error)})"
        ) from error


def rows_from_workers(
    settings: BenchmarkSettings,
    manifest: Manifest,
    clean: Mapping[Text, list[float]],
    jobs: Sequence[Job],
) -> Generator[Record, None, None]:
    """Each job's row, once. That of a job which kills every worker that takes it is an error."""
    with cluster.connected(settings.ray_address) as ray:
        pool = WorkerPool(ray, settings, manifest, clean, jobs)
        try:
            yield from pool.rows()
        finally:
            for worker in pool.workers:
                ray.kill(worker.actor)


class Worker:
    """A Ray actor. It loads the run's models once, and returns rows without writing any."""

    def load(
        self,
        settings: BenchmarkSettings,
        manifest: Manifest,
        clean: Mapping[Text, list[float]],
        folder: Path,
        threads: int,
    ) -> int:
        """Returns how many examples it keeps in flight. Paths are relative to `folder`."""
        textattack_ext.register()
        if folder.is_dir():
            os.chdir(folder)
        torch.set_num_threads(threads)
        self._device = settings.device
        with using_device(self._device), stock_device(self._device), sharing_models():
            self._runner = Runner.load(settings, load_victim(settings, manifest), clean)
        for name in self._runner.not_started.keys() - manifest.not_started:
            raise InputError(f"{name} cannot start: {self._runner.not_started[name]}")
        provenance.refuse_other_machine(settings, manifest)
        return self._runner.in_flight

    def rows(self, jobs: Sequence[Job]) -> Iterator[Record]:
        with using_device(self._device), stock_device(self._device):
            yield from self._runner.rows(jobs)


@dataclass(eq=False)
class _WorkerState:
    actor: Any
    # The load under way, the stream of its jobs' rows, or None while it is idle.
    call: Any
    # How many examples it keeps in flight; 0 until it has loaded.
    at_once: int = 0
    jobs: dict[Key, Job] = field(default_factory=dict)


class WorkerPool:
    def __init__(
        self,
        ray: Any,
        settings: BenchmarkSettings,
        manifest: Manifest,
        clean: Mapping[Text, list[float]],
        jobs: Sequence[Job],
    ) -> None:
        self._ray, self._waiting = ray, deque(jobs)
        count = min(settings.workers, len(jobs))
        share = cluster.worker_share(cluster.free_resources(), count, cpu=settings.device == "cpu")
        self._remote = ray.remote(**share)(Worker)
        self._setup = settings, manifest, clean, Path.cwd(), max(1, int(share["num_cpus"]))
        self._deaths: Counter[Key] = Counter()
        self._failed_loads = 0
        self.workers = [self._start() for _ in range(count)]

    def rows(self) -> Iterator[Record]:
        while self._waiting or any(worker.jobs for worker in self.workers):
            worker = self._next_to_answer()
            try:
                if not worker.at_once:
                    worker.at_once, worker.call, self._failed_loads = (
                        self._ray.get(worker.call),
                        None,
                        0,
                    )
                    continue
                record = self._ray.get(next(worker.call))
            except self._ray.exceptions.RayError as error:
                yield from self._replace(worker, getattr(error, "cause", None) or error)
                continue
            del worker.jobs[record.key]
            worker.call = worker.call if worker.jobs else None
            yield record

    def _start(self) -> _WorkerState:
        actor = self._remote.remote()
        return _WorkerState(actor, actor.load.remote(*self._setup))

    def _next_to_answer(self) -> _WorkerState:
        for worker in self.workers:
            if worker.call is None and self._waiting:
                worker.jobs = self._deal(worker.at_once)
                worker.call = worker.actor.rows.remote(list(worker.jobs.values()))
        calls = [worker.call for worker in self.workers if worker.call is not None]
        while not (ready := self._ray.wait(calls, timeout=_SECONDS_BEFORE_A_NOTICE)[0]):
            if not any(worker.at_once for worker in self.workers):
                logger.warning("No worker is ready. They are loading, or the cluster has no room.")
        return next(worker for worker in self.workers if worker.call == ready[0])

    def _deal(self, at_once: int) -> dict[Key, Job]:
        most = 1 if at_once == 1 else _ROUNDS_AT_A_TIME * at_once
        size = min(most, math.ceil(len(self._waiting) / len(self.workers)))
        jobs = [self._waiting.popleft()]
        # A job's last try is alone, so that it cannot take others with it.
        while len(jobs) < size and not any(map(self._is_last_try, (jobs[0], self._waiting[0]))):
            jobs.append(self._waiting.popleft())
        return {job.key: job for job in jobs}

    def _is_last_try(self, job: Job) -> bool:
        return self._deaths[job.key] == _TRIES - 1

    def _replace(self, worker: _WorkerState, cause: BaseException) -> Iterator[Record]:
        if isinstance(cause, InputError):
            raise InputError(f"On a worker: {cause}") from cause
        self._failed_loads += not worker.at_once
        if self._failed_loads >= _TRIES + len(self.workers):
            raise InputError(
                "Workers keep failing while they load. If memory is short, try fewer --workers. "
                f"({describe(cause)})"
            ) from cause
        logger.warning("A worker died, and another takes its place. (%s)", describe(cause))
        self._ray.kill(worker.actor)
        self.workers[self.workers.index(worker)] = self._start()
        for job in worker.jobs.values():
            if self._is_last_try(job):
                yield job.error(f"Every worker that took it died. ({describe(cause)})")
            else:
                self._deaths[job.key] += 1
                self._waiting.appendleft(job)

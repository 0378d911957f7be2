"""Jobs dealt out to workers on Ray. Only the caller writes, so a redone job has one row."""

import logging
import math
import os
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import cloudpickle

from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.benchmark.workbench import Job
from textattack_ext.benchmark.worker import Worker
from textattack_ext.errors import InputError, describe, first_line
from textattack_ext.results.records import Record

logger = logging.getLogger(__name__)

# Deaths on one job before it is an error, and deaths in a row while loading before the run stops.
_TRIES = 3
# A worker's batches thin out towards the end of its jobs, so it gets several rounds of them.
_ROUNDS_AT_A_TIME = 4


def check_workers(settings: BenchmarkSettings) -> None:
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
    lost: Callable[[Job], Record],
) -> Generator[Record, None, None]:
    """Each job's row, once. `lost` makes that of a job which kills every worker that takes it."""
    with _connected(settings.ray_address) as ray:
        count = min(settings.workers, len(jobs))
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = [] if settings.device == "cpu" else [n["GPU"] for n in nodes if n.get("GPU")]
        usable = [node for node in nodes if not gpus or node.get("GPU")]
        cores = largest_share([node.get("CPU", 0) for node in usable], count)
        remote = ray.remote(num_cpus=cores, num_gpus=min(1, largest_share(gpus, count)))(Worker)
        # By pending call: its worker, and its jobs. A worker without any is loading.
        pending: dict[Any, tuple[Any, list[Job]]] = {}

        def start_worker() -> None:
            worker = remote.remote()
            loading = worker.load.remote(settings, manifest, Path.cwd(), max(1, int(cores)))
            pending[loading] = worker, []

        waiting, idle, at_once = deque(jobs), [], 1
        deaths: Counter[tuple[str, int]] = Counter()
        failed_loads = 0
        for _ in range(count):
            start_worker()
        while waiting or any(own for _, own in pending.values()):
            while idle and waiting:
                most = 1 if at_once == 1 else _ROUNDS_AT_A_TIME * at_once
                # A job that was in hand at a death goes alone, in case it was the cause.
                size = 1 if deaths[waiting[0].key] else min(most, math.ceil(len(waiting) / count))
                worker, own = idle.pop(), [waiting.popleft() for _ in range(size)]
                pending[worker.rows.remote(own)] = worker, own
            (call,), _ = ray.wait(list(pending))
            worker, own = pending.pop(call)
            try:
                answer = ray.get(call)
            except ray.exceptions.RayError as error:
                if isinstance(cause := getattr(error, "cause", None), InputError):
                    raise InputError(f"On a worker: {cause}") from error
                ray.kill(worker)
                if (failed_loads := failed_loads + (not own)) >= _TRIES + count:
                    raise InputError(
                        f"Workers keep failing while they load. If memory is short, try fewer "
                        f"--workers. ({describe(cause or error)})"
                    ) from error
                logger.warning("A worker died. Another takes over its %d jobs.", len(own))
                deaths.update(job.key for job in own)
                waiting.extendleft(job for job in own if deaths[job.key] < _TRIES)
                yield from (lost(job) for job in own if deaths[job.key] == _TRIES)
                start_worker()
                continue
            idle.append(worker)
            if own:
                yield from answer
            else:
                at_once, failed_loads = answer, 0


def largest_share(capacities: Sequence[float], workers: int) -> float:
    """The most that each worker can have, when none may span two machines."""
    parts = sorted((own / n for own in capacities for n in range(1, workers + 1)), reverse=True)
    share = parts[workers - 1] if parts else 0
    # Ray takes a whole number, or a fraction of one to four places.
    return int(share) or math.floor(share * 10_000) / 10_000


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    if address is None:
        # Whoever reaches a cluster can run code on it. Ray reads this once, so it is set early.
        os.environ.setdefault("RAY_AUTH_MODE", "token")
    import ray

    if ray.is_initialized():
        yield ray
        return
    try:
        if address is None:
            _start_privately(ray)
        else:
            try:
                ray.init(address, logging_level=logging.ERROR)
            except (OSError, ValueError, ray.exceptions.RayError) as error:
                raise InputError(f"Cannot join Ray at {address}: {first_line(error)}") from error
        yield ray
    finally:
        ray.shutdown()


def _start_privately(ray: Any) -> None:
    """On loopback alone. `ray.init` has no option for that, nor for the rest."""
    with (
        mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even when switched off, the dashboard's process calls cloud metadata servers.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init("local", include_dashboard=False, logging_level=logging.ERROR)

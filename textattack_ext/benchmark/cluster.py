"""Joining or starting Ray, and dividing its machines among workers."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

from textattack_ext.errors import InputError, first_line

Resources = Mapping[str, float]


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Gives the `ray` module. A program that has joined a cluster already stays on it."""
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


def free_resources() -> list[Resources]:
    """By machine. One whose GPUs are all taken has a `GPU` of 0."""
    import ray
    from ray._private.state import available_resources_per_node

    free = available_resources_per_node()
    return [
        {kind: free.get(node["NodeID"], {}).get(kind, 0) for kind in node["Resources"]}
        for node in ray.nodes()
        if node["Alive"]
    ]


def worker_share(machines: Sequence[Resources], workers: int, *, cpu: bool) -> dict[str, float]:
    """What each worker asks Ray for. If nothing is free, it waits for one core or one GPU."""
    with_gpus = [] if cpu else [machine for machine in machines if "GPU" in machine]
    cores = _largest_share([free.get("CPU", 0) for free in with_gpus or machines], workers)
    gpus = _largest_share([1] * int(sum(free["GPU"] for free in with_gpus)), workers)
    return {"num_cpus": cores or 1, "num_gpus": (gpus or 1) if with_gpus else 0}


def _largest_share(capacities: Sequence[float], workers: int) -> float:
    """The most that each worker can have, when no share may span two of the capacities."""
    parts = sorted((size / n for size in capacities for n in range(1, workers + 1)), reverse=True)
    share = parts[workers - 1] if parts else 0
    # Ray takes a whole number, or a fraction of one to four places.
    return int(share) or math.floor(share * 10_000) / 10_000


def _start_privately(ray: Any) -> None:
    """On loopback alone. `ray.init` has no option for that, nor for the rest."""
    with (
        mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even when switched off, the dashboard's process calls cloud metadata servers.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init("local", include_dashboard=False, logging_level=logging.ERROR)

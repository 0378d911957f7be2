"""Where models run, in what precision, and what happens when memory runs out."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import torch

from textattack_ext.errors import InputError, first_line

Item = TypeVar("Item")
Result = TypeVar("Result")
_chosen: ContextVar[str | None] = ContextVar("device", default=None)


def best_device() -> torch.device:
    """That of `using_device`, or else TextAttack's choice: `TA_DEVICE`, a GPU, the CPU."""
    found = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.device(_chosen.get() or os.environ.get("TA_DEVICE") or found)


@contextmanager
def using_device(name: str | None) -> Iterator[None]:
    """Models that load within this block go to the named device. None changes nothing."""
    if name is not None:
        try:
            torch.zeros(1, device=name).item()
        except Exception as error:  # each backend has its own way of being absent
            raise InputError(
                f"--device {name} cannot be used. Name cpu, cuda or cuda:N. ({first_line(error)})"
            ) from error
    token = _chosen.set(name or _chosen.get())
    try:
        yield
    finally:
        _chosen.reset(token)


def has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


@contextmanager
def tensor_float32(enabled: bool) -> Iterator[None]:
    """Let a GPU multiply with 10 bits of mantissa, and add in float32.

    bfloat16 would round a logit by as much as one swapped word moves it.
    """
    if not enabled:
        yield
        return
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU allocator has no exception class of its own.
    on_cpu = "can't allocate memory" in str(error)
    return on_cpu or isinstance(error, torch.OutOfMemoryError | MemoryError)


def halving(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on all the items at once or, where memory runs out, on each half in turn."""
    try:
        return [work(items)]
    except (RuntimeError, MemoryError) as error:
        if len(items) == 1 or not is_out_of_memory(error):
            raise
    # Outside the handler, whose traceback holds on to the tensors.
    torch.cuda.empty_cache()
    middle = len(items) // 2
    return halving(work, items[:middle]) + halving(work, items[middle:])

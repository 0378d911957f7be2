"""Where models run, in what precision, and what happens when memory runs out."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import torch

from textattack_ext.errors import InputError, first_line

Item = TypeVar("Item")
Result = TypeVar("Result")
_chosen: ContextVar[str | None] = ContextVar("device", default=None)


def best_device() -> torch.device:
    """That of `using_device`, or else TextAttack's choice: `TA_DEVICE`, a GPU, the CPU."""
    found = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.device(_chosen.get() or os.environ.get("TA_DEVICE") or found)


def place(model: Any) -> Any:
    """Move a model to `best_device`, unless Accelerate has placed it, and set it to inference."""
    for module in model.modules():
        # On a GPU, ModernBERT would compile itself, which needs a C compiler.
        if getattr(getattr(module, "config", None), "reference_compile", False) is None:
            module.config.reference_compile = False
    return (model if getattr(model, "hf_device_map", None) else model.to(best_device())).eval()


def input_device(model: Any) -> torch.device:
    """Offloaded weights are on no real device, and Accelerate moves the inputs to them."""
    return torch.device("cpu") if model.device.type == "meta" else model.device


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
    # torch 2.9 added a second switch, and refuses to read the first once the second is set.
    matmul = torch.backends.cuda.matmul
    switch, on = ("fp32_precision", "tf32") if torch.__version__ >= "2.9" else ("allow_tf32", True)
    before = getattr(matmul, switch)
    setattr(matmul, switch, on)
    try:
        yield
    finally:
        setattr(matmul, switch, before)


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA's allocator has an exception class. These are Linux's, Windows' and Apple's words.
    says_so = re.search("can't allocate memory|not enough memory|out of memory", str(error))
    return bool(says_so) or isinstance(error, torch.OutOfMemoryError | MemoryError)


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

"""A CUDA device that computes on the CPU, and refuses what a real one would.

Meta and fake tensors hold no values, so no decoder or search gets past its first step on them.
"""

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CUDA = torch.device("cuda:0")
_GETTERS = {"device": CUDA, "is_cuda": True, "is_cpu": False}
# CUDA lets these take tensors of both devices.
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}
_INDEXING = {"__getitem__", "__setitem__"}


def _tensors(values):
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


def _is_on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "is_on_gpu", False)


def _put_on_gpu(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().is_on_gpu = True
    return result


def _moved(tensor, name, arguments, options):
    device, dtype = torch.device(name if name != "to" else "cpu"), None
    if name == "to":
        copy = options.pop("copy", False)
        device, dtype, *_ = torch._C._nn._parse_to(*arguments, **options)
        if device is None or _tensors(arguments):
            device = CUDA if _is_on_gpu((_tensors(arguments) or [tensor])[0]) else tensor.device
        tensor = _put_on_gpu(tensor.clone()) if copy and _is_on_gpu(tensor) else tensor
    to_gpu = device.type == "cuda"
    result = tensor.to("cpu" if to_gpu else device, dtype, copy=to_gpu != _is_on_gpu(tensor))
    return _put_on_gpu(result) if to_gpu else result


class SimulatedGpu(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        options, name = dict(kwargs or {}), function.__name__
        if name in ("to", "cuda", "cpu"):
            return _moved(args[0], name, args[1:], options)
        tensors = _tensors((args, options))
        on_gpu = any(map(_is_on_gpu, tensors))
        if name == "__get__" and on_gpu and function.__self__.__name__ in _GETTERS:
            return _GETTERS[function.__self__.__name__]
        if name in ("numpy", "__array__") and on_gpu:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name in _MAY_MIX or name == "_parse_to":
            return function(*args, **options)
        checked = tensors[:1] if name in _INDEXING else tensors
        if on_gpu and any(tensor.dim() and not _is_on_gpu(tensor) for tensor in checked):
            raise RuntimeError(f"{name}: expected all tensors to be on the same device")
        if (asked := options.get("device")) is not None:
            on_gpu = torch.device(asked).type == "cuda"
            options["device"] = "cpu" if on_gpu else asked
        result = function(*args, **options)
        return _put_on_gpu(result) if on_gpu else result


@pytest.fixture
def simulated_gpu(monkeypatch):
    """Without bfloat16, since torch turns autocast off for a device that it cannot find."""
    if torch.cuda.is_available():
        pytest.skip("the tests that take `device` use the real GPU")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (7, 0))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda *_: "a simulated GPU")
    monkeypatch.setenv("TA_DEVICE", "cuda")
    with SimulatedGpu():
        yield CUDA

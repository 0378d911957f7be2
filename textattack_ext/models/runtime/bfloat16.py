"""A fixed model's matrix products in bfloat16, with its weights rounded once."""

import copy
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import torch

_copies: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def cpu_has_bfloat16() -> bool:
    """Without these instructions it is slower than float32. An older torch does not say."""
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get("avx512_bf16"))


class _Linear(torch.nn.Linear):
    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        product = super().forward(inputs.bfloat16())
        return product if torch.is_autocast_enabled(inputs.device.type) else product.float()


def rounded(model: Any) -> Any:
    """A copy whose linear layers are in bfloat16. It shares the other weights with the model."""
    device = next(model.parameters()).device
    if model not in _copies or _copies[model][0] != device:
        tensors = chain(model.parameters(), model.buffers())
        made = copy.deepcopy(model, {id(tensor): tensor for tensor in tensors})
        for layer in (layer for layer in made.modules() if type(layer) is torch.nn.Linear):
            layer.__class__ = _Linear
            for name, weight in list(layer.named_parameters()):
                setattr(layer, name, torch.nn.Parameter(weight.bfloat16(), requires_grad=False))
        _copies[model] = device, made
    return _copies[model][1]

"""Linear layers that are quick on a CPU for the short batches that a search sends.

The stock kernel rearranges the weight at every call, which for a few sentences costs as much as
the product itself. oneDNN can keep it arranged. The precision stays float32.
"""

import platform
from typing import Any

import torch

_MAX_ROWS = 384
# The arranged weights are a second copy, which for a large model takes too much memory.
_MAX_PARAMETERS = 150e6


class _PackedLinear(torch.nn.Linear):
    _packed: tuple[tuple[int, int], torch.Tensor] | None = None

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        plain = inputs.is_cpu and inputs.dtype == self.weight.dtype == torch.float32
        rows = inputs.numel() // self.in_features
        # A weight made under `inference_mode` has no version by which to notice a change.
        watched = not (torch.is_grad_enabled() or self.weight.is_inference())
        if not (plain and watched and 0 < rows <= _MAX_ROWS):
            return super().forward(inputs)
        state = (self.weight.data_ptr(), self.weight._version)
        if self._packed is None or self._packed[0] != state:
            self._packed = state, torch.ops.mkldnn._reorder_linear_weight(self.weight.detach(), 64)
        return torch.ops.mkldnn._linear_pointwise(
            inputs, self._packed[1], self.bias, "none", [], ""
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_packed": None}


def pack_linear_layers(model: Any) -> Any:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    is_small = sum(weight.numel() for weight in model.parameters()) <= _MAX_PARAMETERS
    if is_x86 and is_small and hasattr(torch.ops.mkldnn, "_reorder_linear_weight"):
        # A vocabulary projection that is tied to the embeddings is not worth its copy either.
        tied = {id(e.weight) for e in model.modules() if isinstance(e, torch.nn.Embedding)}
        for layer in model.modules():
            if type(layer) is torch.nn.Linear and id(layer.weight) not in tied:
                layer.__class__ = _PackedLinear
    return model

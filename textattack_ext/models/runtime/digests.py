"""A digest of a loaded model's weights."""

from typing import Any

import torch


def weights_digest(victim: Any) -> str | None:
    """For a victim passed as an object. What a bare function calls cannot be seen."""
    import cloudpickle
    import joblib

    model = getattr(victim, "model", victim)
    if isinstance(model, torch.nn.Module):
        # Weights that Accelerate has offloaded hold no values here.
        tensors = [tensor for tensor in model.state_dict().values() if not tensor.is_meta]
        return joblib.hash([tensor.float().cpu().numpy() for tensor in tensors])
    if not hasattr(model, "classes_"):
        return None
    # Only the arrays: the rest of a vectoriser's state holds a memory address.
    arrays: list[Any] = []
    cloudpickle.dumps(model, protocol=5, buffer_callback=arrays.append)
    return joblib.hash([bytes(array.raw()) for array in arrays])

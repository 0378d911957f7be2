"""What every gate is."""

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar, TypeVar

import numpy as np
import torch

# A sentence of the original, and what a candidate has in its place.
Pair = tuple[str, str]
Item = TypeVar("Item", bound=Hashable)


class Gate(torch.nn.Module):
    """One check of changed sentences. As a module, it follows TextAttack's moves between devices.

    A gate with a model refuses a sentence that it cannot read whole, since the edit might lie in
    the part cut off.
    """

    name: ClassVar[str]
    higher_is_better: ClassVar[bool] = False
    model_names: tuple[str, ...] = ()

    def forward(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's score, and whether it passes."""
        raise NotImplementedError


def remembered(
    model: Callable[[list[Item]], np.ndarray],
    items: Sequence[Item],
    known: dict[Item, np.ndarray],
    limit: int,
) -> np.ndarray:
    """The model's output for each item. It sees only those not in `known`, which stays bounded."""
    found = {item: known[item] for item in items if item in known}
    if new := [item for item in dict.fromkeys(items) if item not in found]:
        found.update(zip(new, model(new), strict=True))
        if len(known) > limit:
            known.clear()
        known.update(found)
    return np.array([found[item] for item in items])

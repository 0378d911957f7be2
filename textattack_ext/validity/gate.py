"""What every gate is."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch

# A sentence of the original, and what a candidate has in its place.
Pair = tuple[str, str]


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

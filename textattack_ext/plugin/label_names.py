"""The right class names for a stock data set that has a `label_map`.

TextAttack applies the map to the names backwards, so `{0: 1, 1: 2, 2: 0}`, which its NLI models
use, misnames all three classes. Surrogates and a direction are matched by these names.
"""

import copy
import functools
from typing import Any


def correct_for_our_attacks() -> None:
    from textattack import Attacker

    stock_init = Attacker.__init__

    @functools.wraps(stock_init)
    def construct(self: Any, *arguments: Any, **options: Any) -> None:
        stock_init(self, *arguments, **options)
        if type(self.attack).__module__.startswith("textattack_ext."):
            self.dataset = _renamed(self.dataset)

    Attacker.__init__ = construct


def _renamed(dataset: Any) -> Any:
    names, mapping = dataset.label_names, getattr(dataset, "label_map", None)
    if not (names and mapping and set(mapping) == set(mapping.values()) == set(range(len(names)))):
        return dataset
    original = dict(zip(mapping.values(), names, strict=True))
    by_class = {new: original[old] for old, new in mapping.items()}
    renamed = copy.copy(dataset)
    renamed.label_names = [by_class[index] for index in range(len(names))]
    return renamed

"""What our components need of TextAttack that it offers no public way to reach."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def attack_of(search: Any) -> Any:
    """The `Attack` that a search method belongs to. It is given only some bound methods."""
    return search.filter_transformations.__self__


def unchecked_candidates(search: Any, text: Any, **options: Any) -> list[Any]:
    """`search.get_transformations` without the constraints, which are most of its cost."""
    attack = attack_of(search)
    return attack.transformation(
        text, pre_transformation_constraints=attack.pre_transformation_constraints, **options
    )


def replacement_words(swap: Any, word: str) -> list[str]:
    """What a `WordSwap` offers for one word, without the cost of a text for each offer."""
    return swap._get_replacement_words(word)


@contextmanager
def candidates_from(search: Any, get_transformations: Any) -> Iterator[None]:
    """Within this block a stock search takes its candidates from another function."""
    stock, search.get_transformations = search.get_transformations, get_transformations
    try:
        yield
    finally:
        search.get_transformations = stock

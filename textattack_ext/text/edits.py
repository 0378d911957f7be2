"""A change to a text, by character position."""

from typing import NamedTuple

Span = tuple[int, int]


class Edit(NamedTuple):
    """`text` takes the place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str

    @property
    def growth(self) -> int:
        return len(self.text) - (self.end - self.start)

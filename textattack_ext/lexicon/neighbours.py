"""A word's nearest neighbours, from a table or a vector file that the user names."""

import json
from pathlib import Path
from typing import Protocol

import numpy as np

from textattack_ext.errors import InputError


class Neighbours(Protocol):
    # Said in every result: a short table makes a much weaker attack than full vectors.
    source: str

    def __call__(self, word: str, count: int) -> list[str]: ...


def load_neighbours(path: str | Path) -> Neighbours:
    path = Path(path).expanduser()
    try:
        return NeighbourTable(path) if path.suffix.lower() == ".json" else VectorFile(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read synonyms from {path}: {error}") from error


class NeighbourTable:
    """A JSON object from each word to its neighbours, nearest first."""

    def __init__(self, path: Path) -> None:
        table = json.loads(path.read_bytes())
        if not (table and isinstance(table, dict)) or not all(
            isinstance(words, list) and all(isinstance(word, str) for word in words)
            for words in table.values()
        ):
            raise ValueError("expected a JSON object from each word to a list of words.")
        self._table = {word.lower(): words for word, words in table.items()}
        self.source = f"neighbour table {path.name}"

    def __call__(self, word: str, count: int) -> list[str]:
        return self._table.get(word, [])[:count]


class VectorFile:
    """Text lines of a word and its numbers, as GloVe, word2vec and counter-fitting write them."""

    def __init__(self, path: Path) -> None:
        vectors: dict[str, np.ndarray] = {}
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, start=1):
                cells = line.rstrip().split(" ")
                is_header = number == 1 and len(cells) == 2 and cells[0].isdecimal()
                if is_header or not line.strip():
                    continue
                width = len(next(iter(vectors.values()), cells[1:]))
                if not 0 < width < len(cells):
                    raise ValueError(f"line {number} is not a word and its vector.")
                word = " ".join(cells[:-width]).lower()
                vectors.setdefault(word, np.array(cells[-width:], dtype=np.float32))
        if not vectors:
            raise ValueError("the file is empty.")
        self._words = list(vectors)
        self._rows = {word: row for row, word in enumerate(self._words)}
        matrix = np.stack(list(vectors.values()))
        self._matrix = matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1e-12)
        self.source = f"vector file {path.name}"

    def __call__(self, word: str, count: int) -> list[str]:
        if word not in self._rows:
            return []
        order = np.argsort(-(self._matrix @ self._matrix[self._rows[word]]), kind="stable")
        return [self._words[row] for row in order[: count + 1] if row != self._rows[word]][:count]

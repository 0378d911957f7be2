"""How often people gave a text its original's label, on the sheets of releases 0.2.0 to 0.4.0."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import multimode
from typing import Any

from textattack_ext.results.records import Record, successes_of, text_id
from textattack_ext.results.statistics import proportion

# By text id, the classes that people chose; none for a row that all of them left blank.
Votes = Mapping[str, Sequence[int]]


def label_invariance(
    records: Sequence[Record], sheets: Sequence[Mapping[str, int | None]]
) -> dict[str, Any]:
    """The tallies of the originals and of each attack, over rows that hold a success."""
    votes: dict[str, list[int]] = defaultdict(list)
    for sheet in sheets:
        for key, choice in sheet.items():
            votes[key] += [] if choice is None else [choice]
    originals = {record.example_id: (text_id(record.original), record.label) for record in records}
    firsts: dict[str, list[tuple[str, int]]] = defaultdict(list)
    further: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for record in records:
        first, *others = map(text_id, successes_of(record))
        firsts[record.attack].append((first, record.label))
        # The rest were thinned out, and nobody was asked about them.
        further[record.attack] += [(other, record.label) for other in others if other in votes]
    attacks = {}
    for attack, texts in firsts.items():
        # Texts of one example stand or fall together, so an interval would be too narrow.
        every_text = _tally(texts + further[attack], votes) | {"interval": None}
        attacks[attack] = {"first_successes": _tally(texts, votes), "all_texts": every_text}
    controls = _tally(originals.values(), votes)
    return {"label_sheets": len(sheets), "originals": controls, "attacks": attacks}


def _tally(labelled_ids: Iterable[tuple[str, int]], votes: Votes) -> dict[str, Any]:
    verdicts = Counter(_verdict(votes.get(key, ()), label) for key, label in labelled_ids)
    kept = proportion(verdicts["kept"], verdicts["kept"] + verdicts["changed"])
    return {**kept, "ties": verdicts["tie"], "unlabelled": verdicts["unlabelled"]}


def _verdict(choices: Sequence[int], label: int) -> str:
    winners = multimode(choices)
    if len(winners) != 1:
        return "tie" if winners else "unlabelled"
    return "kept" if winners[0] == label else "changed"

"""The swaps and phrases that fool a model on more than one example."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from textattack_ext.results.figures import RepeatedChange
from textattack_ext.results.records import Record, fields_of
from textattack_ext.text.alignment import word_changes

_MOST_LISTED = 25


def changes_of(record: Record) -> set[tuple[str, str]]:
    """The runs of words that a row's success changed, each with what replaced it."""
    if not record.adversarial:
        return set()
    before, after = fields_of(record.original), fields_of(record.adversarial)
    return {change for name in before for change in word_changes(before[name], after[name])}


def repeated_changes(records: Iterable[Record], classes: Sequence[str]) -> list[RepeatedChange]:
    """Commonest first. A new word is also counted over all the words that it replaced."""
    exact: dict[tuple[str, str], list[Record]] = defaultdict(list)
    brought_in: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for old, new in changes_of(record):
            exact[old, new].append(record)
            if old and new:
                brought_in[new][old].append(record)
    for new, by_old in brought_in.items():
        if len(by_old) > 1:
            for old in by_old:
                del exact[old, new]
            exact[" | ".join(sorted(by_old)), new] = [r for rows in by_old.values() for r in rows]
    found: list[RepeatedChange] = [
        {
            "old": old,
            "new": new,
            "examples": len({record.example_id for record in rows}),
            "classes": sorted({classes[record.label] for record in rows}),
            "attacks": sorted({record.attack for record in rows}),
        }
        for (old, new), rows in sorted(exact.items())
    ]
    repeated = [change for change in found if change["examples"] > 1]
    return sorted(repeated, key=lambda change: -change["examples"])[:_MOST_LISTED]

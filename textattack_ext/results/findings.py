"""What the successes of one kind say about the model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from textattack_ext.results import figures
from textattack_ext.results.kinds import NOISE, kind_of
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.patterns import changes_of
from textattack_ext.results.records import Record, fields_of, predicted_class
from textattack_ext.results.statistics import proportion

_CLEAREST, _MOST_LISTED = 3, 10


def clearest(
    successes: Iterable[Record], is_graded: Callable[[Record], bool]
) -> list[figures.ClearExample]:
    """Those that a colleague would most readily accept, each of another example."""

    def doubt(record: Record) -> tuple[float, ...]:
        gates, label = record.gates, record.label
        before, after = record.original_probabilities, record.adversarial_probabilities
        trust = gates.get("meaning", gates.get("similarity", 1) * gates.get("acceptability", 1))
        return (
            not is_graded(record),
            # A model that hardly knew the original shows little by missing the rewrite.
            bool(before and before[label] < 0.5),
            # Rounded, so that the size of the change decides between similar scores.
            -round(trust, 1),
            len(record.swaps) or record.edit_distance or 0,
            after[label] - before[label] if before and after else 0,
            sum(map(len, fields_of(record.original).values())),
        )

    best: dict[int, Record] = {}
    for record in sorted(successes, key=doubt):
        best.setdefault(record.example_id, record)
    return [
        {
            "attack": record.attack,
            "example_id": record.example_id,
            "original": record.original,
            "adversarial": record.adversarial,
        }
        for record in list(best.values())[:_CLEAREST]
    ]


def confused_classes(successes: Iterable[Record], manifest: Manifest) -> list[figures.Confusion]:
    """Commonest first. A multi-label model drops a tag, and has no answer in its place."""
    found = {
        (r.example_id, r.label, -1 if manifest.answers == "tags" else predicted_class(scores))
        for r in successes
        if (scores := r.adversarial_probabilities)
    }
    pairs = Counter(sorted((label, answer) for _, label, answer in found))
    return [
        {
            "true": manifest.classes[label],
            "answer": None if answer < 0 else manifest.classes[answer],
            "examples": examples,
        }
        for (label, answer), examples in pairs.most_common(_MOST_LISTED)
    ]


def recurring_words(successes: Iterable[Record]) -> list[figures.RecurringWord]:
    """The words that were changed, or else brought in, on more than one example."""
    changes = {(old, new, r.example_id) for r in successes for old, new in _changes(r)}
    found: list[figures.RecurringWord] = []
    for side in (0, 1):
        by_word = defaultdict(list)
        for change in sorted(changes):
            by_word[change[side]].append(change)
        for word, group in by_word.items():
            if word and (examples := len({example for _, _, example in group})) > 1:
                old, new = (
                    [text for text, _ in Counter(str(c[at]) for c in group).most_common() if text]
                    for at in (0, 1)
                )
                found.append({"old": old, "new": new, "examples": examples})
                changes -= set(group)
    return sorted(found, key=lambda word: -word["examples"])[:_MOST_LISTED]


def _changes(record: Record) -> set[tuple[str, str]]:
    # A comparison of words would miss a change of case or punctuation.
    if kind_of(record.attack) == NOISE and record.swaps:
        return {(swap["old"].strip().lower(), swap["new"].strip()) for swap in record.swaps}
    return changes_of(record)


def noise_sources(successes: Sequence[Record], attacked: int) -> dict[str, figures.Proportion]:
    """For each kind of noise, the attacked examples with a success that holds it."""
    found = {(swap["source"], r.example_id) for r in successes for swap in r.swaps}
    counts = Counter(sorted(source for source, _ in found))
    return {source: proportion(count, attacked) for source, count in counts.most_common()}

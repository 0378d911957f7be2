"""Whether two runs can be compared, and which of their rows belong together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from textattack_ext.data.labels import are_named, class_key
from textattack_ext.errors import InputError
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record, text_id

# The model, and the settings that only choose or read the examples, which are checked themselves.
_FREE_SETTINGS = {
    *("victim", "classes", "answers", "attacks", "transfer_to", "gates"),
    *("data", "num_examples", "seed", "text_columns", "label_column", "label_map", "encoding"),
}


@dataclass(frozen=True)
class Run:
    name: str
    manifest: Manifest
    records: Sequence[Record]

    @cached_property
    def examples(self) -> dict[str, dict[str, Record]]:
        """By text and then attack. The text identifies an example, wherever its file has it."""
        found: dict[str, dict[str, Record]] = {}
        for record in self.records:
            found.setdefault(text_id(record.original), {}).setdefault(record.attack, record)
        return found

    @property
    def attacks(self) -> list[str]:
        return [a for a in self.manifest.settings.attacks if a not in self.manifest.not_started]

    @property
    def has_every_example(self) -> bool:
        return len({record.example_id for record in self.records}) == len(self.manifest.clean)


def shared_attacks(old: Run, new: Run) -> list[str]:
    if not (shared := [attack for attack in old.attacks if attack in new.attacks]):
        raise InputError(
            f"{old.name} and {new.name} have no attack in common. Run both with the same --attacks."
        )
    return shared


def shared_examples(old: Run, new: Run) -> list[str]:
    """One sample may extend the other. A chance overlap of two would make a gate of a few rows."""
    shared = [key for key in old.examples if key in new.examples]
    both_whole = old.has_every_example and new.has_every_example
    if not shared or (both_whole and len(shared) < min(len(old.examples), len(new.examples))):
        raise InputError(
            f"{old.name} and {new.name} are over different examples: they have "
            f"{len(old.examples)} and {len(new.examples)}, and share {len(shared)}. "
            "Run both with the same --data, --seed and --num-examples."
        )
    by_name = are_named(old.manifest.classes) and are_named(new.manifest.classes)
    old_keys, new_keys = ({*map(class_key, run.manifest.classes)} for run in (old, new))
    for key in shared:
        first, second = (next(iter(run.examples[key].values())) for run in (old, new))
        names = old.manifest.classes[first.label], new.manifest.classes[second.label]
        same_name = class_key(names[0]) == class_key(names[1])
        same_in_file = first.file_label and first.file_label == second.file_label
        renamed = class_key(names[0]) not in new_keys and class_key(names[1]) not in old_keys
        unnamed_match = not by_name and (same_in_file or first.label == second.label)
        if not (same_name or unnamed_match or (renamed and same_in_file)):
            raise InputError(
                f"Example {first.example_id} is labelled {names[0]} in {old.name} and {names[1]} "
                f"in {new.name}. Run both on the same labels, with the same names in --classes."
            )
    return shared


def differences(old: Run, new: Run) -> list[str]:
    """Whatever besides the model may have moved the figures."""
    first, second = _conditions(old.manifest), _conditions(new.manifest)
    if old.manifest.release != new.manifest.release:
        # Its settings and defaults have changed too, and would only lengthen the list.
        first, second = {"release": old.manifest.release}, {"release": new.manifest.release}
    found = [
        f"{key} is {first.get(key, 'not set')} in {old.name} and {second.get(key, 'not set')} "
        f"in {new.name}"
        for key in first | second
        if first.get(key) != second.get(key)
    ]
    before, after = _helpers(old.manifest), _helpers(new.manifest)
    found += [
        f"{name} has changed" for name in before if after.get(name) not in (None, before[name])
    ]
    return found + [f"{new.name} lacks {a}" for a in old.attacks if a not in new.attacks]


def _conditions(manifest: Manifest) -> dict[str, Any]:
    settings = manifest.settings.model_dump(mode="json")
    found = {key: value for key, value in settings.items() if key not in _FREE_SETTINGS}
    # A search finds less where it gets bare labels, although the model is no better.
    scores = manifest.answers in ("probabilities", "logits")
    found |= settings["gates"] | {"answers": "scores" if scores else manifest.answers}
    return {key: value for key, value in found.items() if value not in (None, [], {})}


def _helpers(manifest: Manifest) -> dict[str, str]:
    """The versions of the gates, surrogates and other files that shaped the attacks."""
    settings = manifest.settings
    free = {"the victim", settings.victim, settings.data, *getattr(settings, "transfer_to", ())}
    return {k: v for k, v in (manifest.digests | manifest.models).items() if k not in free}

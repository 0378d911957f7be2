"""The shared constraint set, and the rules on which words may change."""

import copy
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.constraints.pre_transformation import StopwordModification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText
from textattack.shared.validators import transformation_consists_of
from textattack.transformations import Transformation, WordSwap

from textattack_ext.components.baselines.transformations import WordEditMaskedLM
from textattack_ext.components.text import ExactText
from textattack_ext.components.victim import Victim
from textattack_ext.config import GateSettings
from textattack_ext.data.columns import column_key
from textattack_ext.errors import InputError
from textattack_ext.validity import Gates, Verdict, guard

MARKUP = re.compile(
    r"""</?[A-Za-z][\w-]*(?:\s+[\w-]+=(?:"[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>"""
    r"|&#?\w+;|(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]*@[\w.-]+"
)


class VerdictConstraint(Constraint):
    """What a success must pass again at the last check. `attack_attrs["gates"]` has its verdict."""

    def __init__(self) -> None:
        super().__init__(compare_against_original=True)
        # Candidates refused by each gate since the cache was last cleared.
        self.refusals: Counter[str] = Counter()

    def verdicts(self, texts: Sequence[AttackedText], original: AttackedText) -> list[Verdict]:
        raise NotImplementedError

    def fork(self) -> "VerdictConstraint":
        """The same check with counts and caches of its own, for another example in flight."""
        forked = copy.copy(self)
        forked.refusals = Counter()
        return forked

    def call_many(
        self, transformed_texts: list[AttackedText], reference_text: AttackedText
    ) -> list[AttackedText]:
        # The stock method passes whatever it cannot trace to a transformation that it knows.
        return self._check_constraint_many(transformed_texts, reference_text)

    def _check_constraint_many(
        self, transformed_texts: list[AttackedText], reference_text: AttackedText
    ) -> list[AttackedText]:
        passed = []
        verdicts = self.verdicts(transformed_texts, reference_text)
        for text, verdict in zip(transformed_texts, verdicts, strict=True):
            text.attack_attrs["gates"] = verdict
            if verdict.failed_gate:
                self.refusals[verdict.failed_gate] += 1
            else:
                passed.append(text)
        return passed

    def _check_constraint(
        self, transformed_text: AttackedText, reference_text: AttackedText
    ) -> bool:
        return bool(self._check_constraint_many([transformed_text], reference_text))

    def clear_cache(self) -> None:
        self.refusals.clear()


class SharedConstraints(VerdictConstraint):
    """The gates of the shared constraint set."""

    def __init__(self, gates: Gates | GateSettings | None = None) -> None:
        super().__init__()
        self.gates = gates if isinstance(gates, Gates) else Gates.load(gates or GateSettings())
        self.constraints = self.gates.settings.constraints
        self.acceptability = (
            "relative" if self.gates.settings.relative_acceptability else "absolute"
        )

    def verdicts(self, texts: Sequence[AttackedText], original: AttackedText) -> list[Verdict]:
        return self.gates.check(original.tokenizer_input, [text.tokenizer_input for text in texts])

    def fork(self) -> "SharedConstraints":
        return SharedConstraints(self.gates.with_own_cache())

    def clear_cache(self) -> None:
        super().clear_cache()
        self.gates.clear_cache()

    def extra_repr_keys(self) -> list[str]:
        return ["constraints", "acceptability"]


class RewriteGuard(Constraint):
    """Refuses repetition, padding, stray symbols, truncation and contradiction in a rewrite."""

    def __init__(self) -> None:
        super().__init__(compare_against_original=True)

    def _check_constraint(
        self, transformed_text: AttackedText, reference_text: AttackedText
    ) -> bool:
        return not guard.objection(reference_text.tokenizer_input, transformed_text.tokenizer_input)


def edits_words(transformation: Transformation) -> bool:
    """True for transformations that act on single words, and false for a paraphraser."""
    return bool(transformation_consists_of(transformation, [WordSwap, WordEditMaskedLM]))


class StopwordModificationAnyCase(StopwordModification):
    """The stock constraint protects `it`, but not `It`."""

    def check_compatibility(self, transformation: Transformation) -> bool:
        return edits_words(transformation)

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        return {
            i for i, word in enumerate(current_text.words) if word.lower() not in self.stopwords
        }


class WholeWordModification(PreTransformationConstraint):
    """Protects what TextAttack takes for words but is not: numbers, parts of tags and addresses,
    and the pieces into which it cuts `don’t` or a decomposed `café`."""

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        exact = ExactText.of(current_text)
        text = exact.text
        markup = {
            index for match in MARKUP.finditer(text) for index in exact.words_in(match.span())
        }
        return {
            index
            for index, (start, end) in enumerate(exact.word_spans)
            if index not in markup
            and any(character.isalpha() for character in text[start:end])
            and not _continues(text[end : end + 2])
            and not _continues(text[max(0, start - 2) : start][::-1])
        }

    def check_compatibility(self, transformation: Transformation) -> bool:
        return edits_words(transformation)


def _continues(outward: str) -> bool:
    """Whether the characters next to a word, read away from it, belong to the same word."""
    first = outward[1:2] if outward[:1] in ("’", "ʼ", "\u00ad") else outward[:1]
    if not first or unicodedata.name(first, "").startswith(("CJK", "VARIATION")):
        return False
    return unicodedata.category(first)[0] in "LM"


class VictimWindowModification(PreTransformationConstraint):
    """Leaves alone the words that lie past the point where the victim stops reading."""

    def __init__(self, victim: ModelWrapper) -> None:
        self.victim = Victim.of(victim)

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        exact = ExactText.of(current_text)
        read = zip(exact.field_spans, self.victim.characters_read(exact.fields), strict=True)
        return {
            index for (start, _), count in read for index in exact.words_in((start, start + count))
        }


def protected_columns(columns: Sequence[str], protect: str | Sequence[str] | None) -> set[str]:
    """The columns that must not change: by default a pair's premise, or else its first text."""
    by_key = {column_key(column): column for column in columns}
    if protect is None:
        return {by_key.get("premise", columns[0])} if len(columns) > 1 else set()
    protect = [protect] if isinstance(protect, str) else protect
    if [column_key(name) for name in protect] == ["none"]:
        return set()
    if unknown := [name for name in protect if column_key(name) not in by_key]:
        raise InputError(
            f"protect names {unknown[0]!r}, but the columns are {', '.join(columns)}. "
            "To protect no column, give 'none'."
        )
    return {by_key[column_key(name)] for name in protect}


class ColumnModification(PreTransformationConstraint):
    """Protects named columns of a pair task; by default, its first text."""

    def __init__(self, protect: str | Sequence[str] | None = None) -> None:
        self.protect = protect

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        exact = ExactText.of(current_text)
        protected = protected_columns(exact.column_labels, self.protect)
        return {
            index
            for column, span in zip(exact.column_labels, exact.field_spans, strict=True)
            if column not in protected
            for index in exact.words_in(span)
        }

    def extra_repr_keys(self) -> list[str]:
        return ["protect"] if self.protect else []

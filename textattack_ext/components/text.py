"""An `AttackedText` that edits by character position."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from textattack.shared import AttackedText
from textattack.shared.utils import words_from_text

from textattack_ext.data import Text, text_fields
from textattack_ext.models.masked_lm import Slot
from textattack_ext.text.alignment import align_words
from textattack_ext.text.edits import Edit, Span
from textattack_ext.text.sentences import sentence_spans

# Of a text with more words than this, surrogates read only a part.
LONG_TEXT_WORDS = 80
_CONTEXT_CHARACTERS = 120
_TAGS = re.compile(r"(?:\s*</?[A-Za-z][^<>]*>)+\s*")


def by_column(text: AttackedText) -> OrderedDict[str, str]:
    """A text's fields by the names of their columns, as `AttackedText` takes them."""
    return OrderedDict(zip(text.column_labels, text_fields(text.tokenizer_input), strict=True))


class ExactText(AttackedText):
    """The stock class rebuilds a text around `<SPLIT>`, and loses whatever follows a literal one.

    Spans index into `text`, in which a newline separates the fields.
    """

    @classmethod
    def of(cls, text: "str | OrderedDict[str, str] | AttackedText") -> "ExactText":
        if isinstance(text, cls):
            return text
        if isinstance(text, AttackedText):
            return cls(by_column(text), dict(text.attack_attrs))
        return cls(text)

    def __eq__(self, other: object) -> bool:
        # The stock test also counts attributes, so noting a score would defeat the caches.
        return isinstance(other, AttackedText) and self.tokenizer_input == other.tokenizer_input

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def fields(self) -> list[str]:
        return list(text_fields(self.tokenizer_input))

    @cached_property
    def field_spans(self) -> list[Span]:
        starts = accumulate((len(field) + 1 for field in self.fields), initial=0)
        return [
            (start, start + len(field)) for start, field in zip(starts, self.fields, strict=False)
        ]

    @cached_property
    def word_spans(self) -> list[Span]:
        text, spans, position = self.text, [], 0
        for word in self.words:
            start = text.index(word, position)
            position = start + len(word)
            spans.append((start, position))
        return spans

    @cached_property
    def sentences(self) -> list[Span]:
        return [
            (offset + start, offset + end)
            for (offset, _), field in zip(self.field_spans, self.fields, strict=True)
            for start, end in sentence_spans(field)
        ]

    @cached_property
    def word_sentences(self) -> list[Span]:
        """For each word, the sentence that holds it."""
        return [span for span in self.sentences for _ in self.words_in(span)]

    def words_in(self, span: Span) -> range:
        first, last = np.searchsorted(self._word_starts, span)
        return range(first, last)

    @cached_property
    def _word_starts(self) -> np.ndarray:
        return np.array([start for start, _ in self.word_spans])

    def slot(self, span: Span) -> Slot:
        """A span with enough of its own field on either side for a language model."""
        text, (start, end) = self.text, span
        field_start, field_end = next(field for field in self.field_spans if end <= field[1])
        left, right = start - _CONTEXT_CHARACTERS, end + _CONTEXT_CHARACTERS
        before, after = text[max(left, field_start) : start], text[end : min(right, field_end)]
        # A cut in the middle of a word would leave a fragment at the edge.
        before = before.partition(" ")[2] if left > field_start else before
        after = after.rpartition(" ")[0] if right < field_end else after
        return Slot(_TAGS.sub(" ", before), text[start:end], _TAGS.sub(" ", after))

    def input_after(self, edits: Iterable[Edit]) -> Text:
        """What a model would read after the edits, without the cost of a new `AttackedText`."""
        fields = self._edit_fields(edits)
        return fields[0] if len(fields) == 1 else tuple(fields)

    def describe(self, edit: Edit, source: str) -> dict[str, str]:
        """An edit as a result lists it under `swaps`."""
        return {"old": self.text[edit.start : edit.end], "new": edit.text, "source": source}

    def deletions(self, indices: Iterable[int]) -> list[Edit]:
        return [self._word_edit(index, "") for index in indices]

    def generate_new_attacked_text(self, new_words: Iterable[str]) -> "ExactText":
        pairs = enumerate(zip(self.words, new_words, strict=False))
        return self.edited(
            [self._word_edit(index, new) for index, (old, new) in pairs if old != new]
        )

    def edited(self, edits: Sequence[Edit]) -> "ExactText":
        """A new text, with the bookkeeping that TextAttack's constraints and loggers need."""
        attributes: dict[str, Any] = {"previous_attacked_text": self}
        if "label_names" in self.attack_attrs:
            attributes["label_names"] = self.attack_attrs["label_names"]
        new = ExactText(
            OrderedDict(zip(self.column_labels, self._edit_fields(edits), strict=True)), attributes
        )
        moved = self._word_moves(edits, new)
        kept = {to for at, to in enumerate(moved) if to >= 0 and self.words[at] == new.words[to]}
        changed = set(range(new.num_words)) - kept
        earlier = {moved[index] for index in self.attack_attrs["modified_indices"]} - {-1}
        origins = self.attack_attrs["original_index_map"]
        attributes["original_index_map"] = np.array([*moved, -1])[np.asarray(origins, dtype=int)]
        attributes["newly_modified_indices"] = changed
        attributes["modified_indices"] = earlier | changed
        return new

    def _word_edit(self, index: int, new: str) -> Edit:
        start, end = self.word_spans[index]
        if not new:
            # A deleted word takes one space with it, as in the stock class.
            if index > 0 and self.text[start - 1] == " ":
                start -= 1
            elif index == 0 and self.text[end : end + 1] == " ":
                end += 1
        return Edit(start, end, new)

    def _edit_fields(self, edits: Iterable[Edit]) -> list[str]:
        text, ordered, fields = self.text, sorted(edits), []
        for position, field_end in self.field_spans:
            field_start, parts = position, []
            for start, end, new in ordered:
                if field_start <= start <= field_end:
                    parts += [text[position:start], new]
                    position = max(position, end)
            fields.append("".join(parts) + text[position:field_end])
        return fields

    def _word_moves(self, edits: Sequence[Edit], new: "ExactText") -> list[int]:
        """For each word, its index in `new`, or -1. Only the edited spans need aligning."""
        moved: list[int] = []
        shift = 0
        for start, end, replacement in sorted(edits):
            inside, new_words = self.words_in((start, end)), words_from_text(replacement)
            moved += range(len(moved) + shift, inside.start + shift)
            aligned = align_words(self.words[inside.start : inside.stop], new_words)
            moved += [to if to < 0 else inside.start + shift + to for to in aligned]
            shift += len(new_words) - len(inside)
        if self.num_words + shift != new.num_words:
            return align_words(self.words, new.words)  # an edit joined or split its neighbours
        return [*moved, *range(len(moved) + shift, new.num_words)]

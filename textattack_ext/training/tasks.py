"""The sentence of each example that the policy practises on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textattack_ext.data import Example, Text, text_fields
from textattack_ext.data.columns import column_key
from textattack_ext.models.paraphraser import Paraphraser, Prompt
from textattack_ext.text.edits import Span
from textattack_ext.text.sentences import sentence_spans

# Sentences that start later are likely to lie past the point where a victim stops reading.
_CHARACTERS_CONSIDERED = 1500


@dataclass(frozen=True)
class Task:
    split: str
    example_id: int
    original: Text
    label: int
    field: int
    span: Span
    prompt: Prompt
    # Which of the run's models scores this task.
    model: int

    @property
    def key(self) -> str:
        return f"{self.split} {self.example_id}"

    @property
    def sentence(self) -> str:
        return text_fields(self.original)[self.field][slice(*self.span)]

    def rewritten(self, sentence: str) -> Text:
        fields = list(text_fields(self.original))
        old = fields[self.field]
        fields[self.field] = old[: self.span[0]] + sentence + old[self.span[1] :]
        return fields[0] if isinstance(self.original, str) else tuple(fields)


def make_tasks(
    examples: Sequence[Example],
    columns: Sequence[str],
    paraphraser: Paraphraser,
    *,
    split: str,
    turns: Sequence[int],
    max_source_tokens: int | None,
    seed: int,
) -> list[Task]:
    """One random sentence of each example, in the last column that is no premise.

    With `max_source_tokens`, as in the paper, a text is taken whole or not at all.
    """
    field = max(
        (index for index, name in enumerate(columns) if column_key(name) != "premise"), default=0
    )
    random = np.random.default_rng(seed)
    tasks: list[Task] = []
    for example in examples:
        text = text_fields(example.text)[field]
        spans = [span for span in sentence_spans(text) if span[0] < _CHARACTERS_CONSIDERED]
        spans = [(0, len(text))] if max_source_tokens else spans
        lengths = np.array([end - start for start, end in spans])
        span = spans[random.choice(len(spans), p=lengths / lengths.sum())]
        prompt = paraphraser.prompt(text[slice(*span)])
        if prompt and len(prompt.source) <= (max_source_tokens or np.inf):
            model = turns[len(tasks) % len(turns)]
            tasks.append(
                Task(split, example.id, example.text, example.label, field, span, prompt, model)
            )
    return tasks

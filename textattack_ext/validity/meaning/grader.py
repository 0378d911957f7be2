"""The probability of each grade, for single edits of sentences."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file

from textattack_ext.models.edit_network import GRADES, EditNetwork, rows_of
from textattack_ext.models.runtime.bfloat16 import rounded
from textattack_ext.models.runtime.loading import load_model
from textattack_ext.models.runtime.scheduler import shares_batches
from textattack_ext.text.edits import Edit
from textattack_ext.validity.gate import remembered
from textattack_ext.validity.meaning.edits import adds_a_phrase
from textattack_ext.validity.meaning.features import FEATURES, lexical_features

HEAD_FILE = "head.safetensors"
_EDITS_REMEMBERED = 2**14

SentenceEdit = tuple[str, Edit]


class EditGrader(torch.nn.Module):
    def __init__(self, network: EditNetwork, tokenizer: Any) -> None:
        super().__init__()
        self.network, self.tokenizer = network.eval(), tokenizer
        # In log-odds. The last stages of training hold few added phrases, and leave them too low.
        self.phrase_offset = 0.0
        # A search adds one edit to those that it has, so most have been graded before.
        self._known: dict[SentenceEdit, np.ndarray] = {}
        self._known_roughly: dict[SentenceEdit, np.ndarray] = {}

    @classmethod
    def load(cls, folder: Path) -> "EditGrader":
        model, tokenizer = load_model(
            transformers.AutoModelForMaskedLM, str(folder), "meaning_model"
        )
        network = EditNetwork(model.base_model, FEATURES)
        network.head.load_state_dict(load_file(folder / HEAD_FILE))
        return cls(network.to(model.device), tokenizer)

    def forward(self, edits: Sequence[SentenceEdit], *, rough: bool = False) -> np.ndarray:
        """One row an edit, in the order of `GRADES`. `rough` allows bfloat16."""
        rough = rough and not all(edit in self._known for edit in edits)
        known = self._known_roughly if rough else self._known
        grades = remembered(partial(self._grade_new, rough=rough), edits, known, _EDITS_REMEMBERED)
        return grades.reshape(-1, len(GRADES))

    def can_read(self, text: str) -> bool:
        tokens = self.tokenizer(f" {text}", verbose=False)["input_ids"]
        return bool(text.strip()) and len(tokens) <= self.tokenizer.model_max_length

    def _grade_new(self, edits: list[SentenceEdit], *, rough: bool) -> np.ndarray:
        wordings = [(sentence[edit.start : edit.end], edit.text) for sentence, edit in edits]
        return self._grade(list(zip(edits, lexical_features(wordings), strict=True)), rough=rough)

    @shares_batches
    @torch.inference_mode()
    def _grade(
        self, described: Sequence[tuple[SentenceEdit, np.ndarray]], *, rough: bool
    ) -> np.ndarray:
        network = rounded(self.network) if rough else self.network
        by_sentence = defaultdict(list)
        for index, ((sentence, _), _) in enumerate(described):
            by_sentence[sentence].append(index)
        sentences = [(s, [described[i][0][1] for i in rows]) for s, rows in by_sentence.items()]
        waiting = [index for indices in by_sentence.values() for index in indices]
        grades = np.empty((len(described), len(GRADES)))
        for row in rows_of(self.tokenizer, sentences):
            indices, waiting = waiting[: len(row.replaced)], waiting[len(row.replaced) :]
            logits = network(row, np.array([described[index][1] for index in indices]))
            added = [
                adds_a_phrase(s[a:b], new)
                for (s, (a, b, new)), _ in map(described.__getitem__, indices)
            ]
            logits[:, 0] += self.phrase_offset * torch.tensor(added).to(logits)
            grades[indices] = logits.softmax(dim=1).cpu().numpy()
        return grades

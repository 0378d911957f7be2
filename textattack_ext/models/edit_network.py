"""Grades many edits of a sentence in one pass through a RoBERTa encoder.

The sentence is encoded once. Each edit adds only its new tokens, which take the positions of the
old ones and attend to the sentence and to each other, but not to any other edit.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

GRADES = ("V", "A", "C", "F")
# Below this layer an edit cannot see the words that it replaces, so that it is read in their place.
_FIRST_LAYER_THAT_COMPARES = 6
_LAYERS_READ = 3
_ROW_TOKENS = 256
_WIDTH = 256


@dataclass
class Row:
    """Sentences, each followed by some of its edits, as one sequence."""

    # By token: its id, its position, its sentence's first token, and its edit's number or -1.
    tokens: list[tuple[int, int, int, int]] = field(default_factory=list)
    # By edit: the range of tokens that it replaces.
    replaced: list[tuple[int, int]] = field(default_factory=list)


def rows_of(
    tokenizer: Any, sentences: Iterable[tuple[str, Sequence[tuple[int, int, str]]]]
) -> Iterator[Row]:
    """Each edit replaces a range of its sentence's characters. Edits keep their order."""
    # A literal `<mask>` in a user's text is text.
    tokenize = partial(tokenizer, split_special_tokens=True, verbose=False)
    row = Row()
    for sentence, edits in sentences:
        # The space makes a first word take the same token as any other.
        text = f" {sentence}"
        encoded = tokenize(text, return_offsets_mapping=True)
        starts, ends = np.array(encoded["offset_mapping"][1:-1]).T - 1
        spelled = [" " * text[start].isspace() + new for start, _, new in edits]
        new_ids = tokenize(spelled, add_special_tokens=False)["input_ids"]
        origin = None
        for (start, end, _), ids in zip(edits, new_ids, strict=True):
            if len(row.tokens) >= (_ROW_TOKENS if origin is None else 2 * _ROW_TOKENS):
                yield row
                row, origin = Row(), None
            if origin is None:
                origin = len(row.tokens)
                row.tokens += [(t, at, origin, -1) for at, t in enumerate(encoded["input_ids"])]
            first = 1 + int(np.searchsorted(ends, start, side="right"))
            last = 1 + int(np.searchsorted(starts, end))
            row.tokens += [(t, at, origin, len(row.replaced)) for at, t in enumerate(ids, first)]
            row.replaced.append((origin + first, origin + last))
    if row.replaced:
        yield row


class EditHead(nn.Module):
    """From the states of an edit's old and new tokens, and its lexical features, to a grade."""

    def __init__(self, hidden: int, layers: int, features: int) -> None:
        super().__init__()
        # A few of RoBERTa's dimensions are so large that they would drown out the others.
        self.mean = nn.Buffer(torch.zeros(layers + 1, hidden))
        self.spread = nn.Buffer(torch.ones(layers + 1, hidden))
        self.project = nn.Linear(_LAYERS_READ * hidden, _WIDTH)
        self.from_states = nn.Sequential(nn.Dropout(0.1), nn.Linear(5 * _WIDTH, _WIDTH))
        self.from_features = nn.Linear(layers + 1 + features, _WIDTH)
        self.grade = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH, len(GRADES)))

    def forward(
        self, states: torch.Tensor, old: torch.Tensor, new: torch.Tensor, features: torch.Tensor
    ) -> torch.Tensor:
        """`states` is by token and layer. `old` and `new` mark each edit's tokens."""
        states = (states - self.mean) / self.spread
        step = (states.shape[1] - 1) // _LAYERS_READ
        tokens = self.project(states[:, step::step].flatten(1)).tanh()
        strongest = tokens.new_zeros(len(new), _WIDTH)
        edit, token = new.nonzero().T
        strongest = strongest.scatter_reduce(
            0, edit[:, None].expand(-1, _WIDTH), tokens[token], "amax", include_self=False
        )
        old, new = (marks / marks.sum(dim=1, keepdim=True).clamp(min=1) for marks in (old, new))
        cosines = torch.cosine_similarity(
            torch.tensordot(old, states, 1), torch.tensordot(new, states, 1), dim=2
        )
        before, after = old @ tokens, new @ tokens
        compared = torch.cat([before, after, before * after, (before - after).abs(), strongest], 1)
        lexical = torch.cat([4 * cosines - 2, features], dim=1)
        return self.grade(self.from_states(compared) + self.from_features(lexical))


class EditNetwork(nn.Module):
    def __init__(self, encoder: Any, features: int) -> None:
        super().__init__()
        self.encoder = encoder
        config = encoder.config
        self.head = EditHead(config.hidden_size, config.num_hidden_layers, features)

    def forward(self, row: Row, features: np.ndarray) -> torch.Tensor:
        """The logits of `GRADES` for each edit of the row."""
        states, old, new = self.encode(row)
        return self.head(states, old, new, torch.from_numpy(features).to(states))

    def encode(self, row: Row) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        device, config = self.head.mean.device, self.encoder.config
        ids, positions, sentence_of, edit_of = torch.tensor(row.tokens, device=device).T
        replaced = torch.tensor(row.replaced, device=device)
        place = torch.arange(len(ids), device=device)
        old = (replaced[:, :1] <= place) & (place < replaced[:, 1:])
        new = edit_of == torch.arange(len(replaced), device=device)[:, None]
        visible = (edit_of < 0) | (edit_of == edit_of[:, None])
        visible &= sentence_of == sentence_of[:, None]
        in_place = visible & ~(old[edit_of] & (edit_of >= 0)[:, None])

        positions = (positions + config.pad_token_id + 1).clamp(
            max=config.max_position_embeddings - 1
        )
        states = [
            self.encoder.embeddings(
                input_ids=ids[None],
                token_type_ids=torch.zeros_like(ids[None]),
                position_ids=positions[None],
            )
        ]
        early, late = (mask[None, None].to(states[0]).log() for mask in (in_place, visible))
        for number, layer in enumerate(self.encoder.encoder.layer):
            output = layer(states[-1], late if number >= _FIRST_LAYER_THAT_COMPARES else early)
            # transformers 4 returns a tuple, and 5 the tensor.
            states.append(output[0] if isinstance(output, tuple) else output)
        return torch.stack(states, dim=2)[0], old.to(states[0]), new.to(states[0])

"""A decoder that lists a policy's likeliest single changes to a sentence.

Beams that run the whole sentence repeat the same few changes in many combinations. Here the policy
reads a copy of the sentence once. Each branch leaves that copy at one token, and ends as soon as it
comes back to it, so a change costs a few tokens however long the sentence is.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from textattack_ext.models.decoding.decoders import likeliest
from textattack_ext.models.decoding.tree import NO_PARENT, TreeDecoder

# The next tokens that are tried where a branch starts, and further along it.
_AT_A_FORK, _ALONG = 32, 4
# Some branches lead nowhere, so this many are started for each one that is wanted.
_STARTED = 1.25
# In tokens: the most that a branch replaces or writes, unless it moves a part of the sentence.
_PHRASE = 8
_LOST_IN_A_MOVE = 2
# A later word of this many letters does not start a new wording by chance.
_DISTINCTIVE = 4
# Low, since a policy learns most from the changes that it would really make.
_TEMPERATURE = 0.5
# SentencePiece's mark for the start of a word.
_SPACE = "▁"


class Copy(NamedTuple):
    """The target that repeats the sentence, with its end token."""

    tokens: list[int]
    pieces: list[str]

    def starts_word(self, at: int) -> bool:
        return not self.pieces[at][:1].isalnum()


class Branch(NamedTuple):
    """`tokens` stand in the place of the copy's from `fork` up to `rejoin`."""

    score: float
    fork: int
    tokens: list[int]
    rejoin: int = -1

    def rewords(self, copy: Copy) -> bool:
        """False if it only pads the sentence, or only drops words."""
        old = copy.tokens[self.fork : self.rejoin]
        return bool(old) and old[-len(self.tokens) :] != self.tokens

    def whole(self, copy: Copy) -> list[int]:
        return [*copy.tokens[: self.fork], *self.tokens, *copy.tokens[self.rejoin : -1]]


@torch.inference_mode()
def branches(
    model: Any,
    sources: Sequence[list[int]],
    copies: Sequence[Copy],
    count: int,
    seed: int | None = None,
) -> list[list[Branch]]:
    """Up to `count` for each source, likeliest first. With a `seed`, their first tokens are drawn
    without replacement instead. What a source gets does not depend on the others."""
    decoder, start = TreeDecoder(model, sources), model.config.decoder_start_token_id
    _, logits = decoder.grow(
        [owner for owner, copy in enumerate(copies) for _ in copy.tokens],
        [parent for copy in copies for parent in range(NO_PARENT, len(copy.tokens) - 1)],
        [token for copy in copies for token in (start, *copy.tokens[:-1])],
    )
    # Each open branch, with the node that its last token follows.
    growing = []
    for copy, own in zip(copies, logits.split([len(c.tokens) for c in copies]), strict=True):
        random = None if seed is None else np.random.default_rng([seed, *copy.tokens])
        growing.append([(b, b.fork) for b in _forks(copy, own, int(_STARTED * count), random)])

    finished: list[list[Branch]] = [[] for _ in sources]
    while rows := [(owner, *entry) for owner, own in enumerate(growing) for entry in own]:
        owners, open_branches, parents = zip(*rows, strict=True)
        nodes, logits = decoder.grow(owners, parents, [b.tokens[-1] for b in open_branches])
        scores, tokens = likeliest(logits.log_softmax(dim=1), _ALONG)
        growing = [[] for _ in sources]
        for row, (owner, branch, _) in enumerate(rows):
            options = zip(scores[row].tolist(), tokens[row].tolist(), strict=True)
            for score, token in (option for option in options if option[0] > -np.inf):
                longer = Branch(branch.score + score, branch.fork, [*branch.tokens, token])
                if ended := _rejoined(longer, copies[owner]):
                    finished[owner] += [ended] * ended.rewords(copies[owner])
                elif _may_go_on(longer, copies[owner]):
                    growing[owner].append((longer, nodes[row]))
        for owner, own in enumerate(growing):
            ranked = sorted([*finished[owner], *(branch for branch, _ in own)], reverse=True)
            if len(ranked) > count:
                growing[owner] = [entry for entry in own if entry[0] > ranked[count]]
    return [sorted(own, reverse=True)[:count] for own in finished]


def _forks(
    copy: Copy, logits: torch.Tensor, count: int, random: np.random.Generator | None
) -> list[Branch]:
    """The likeliest tokens that depart from the copy, without ending or extending the sentence."""
    table = logits[:-1].log_softmax(dim=1)
    table[range(len(table)), copy.tokens[:-1]] = table[:, copy.tokens[-1]] = -torch.inf
    scores, tokens = likeliest(table, _AT_A_FORK)
    if random is not None:
        scores = scores + random.gumbel(scale=_TEMPERATURE, size=scores.shape)
    best = np.argsort(-scores, axis=None, kind="stable")[:count]
    return [
        Branch(float(scores.flat[at]), int(at) // scores.shape[1], [int(tokens.flat[at])])
        for at in best[np.isfinite(scores.flat[best])]
    ]


def _rejoined(branch: Branch, copy: Copy) -> Branch | None:
    """The finished branch, if its last tokens go on as the copy does at the start of a word."""
    moved, end = _moved_from(branch, copy), len(copy.tokens) - 1
    first, last = (moved + 1, end) if moved else (branch.fork, min(branch.fork + _PHRASE, end))
    for skipped, at in enumerate(filter(copy.starts_word, range(first, last + 1))):
        # Further on, one common word may agree by chance.
        is_near = not moved and skipped <= 2 and copy.pieces[at] != _SPACE
        needed = 1 if is_near or at == end else 2
        new, back = branch.tokens[:-needed], branch.tokens[-needed:]
        # A part that was jumped over must be written again.
        is_whole = not moved or len(new) >= at - branch.fork - _LOST_IN_A_MOVE
        if new and is_whole and back == copy.tokens[at : at + needed]:
            return Branch(branch.score, branch.fork, new, at)
    return None


def _moved_from(branch: Branch, copy: Copy) -> int | None:
    """Where in the copy the branch's first words come from, if it puts a later part first."""
    for at in range(branch.fork + 1, len(copy.tokens) - 1):
        if copy.tokens[at] == branch.tokens[0]:
            is_near = at <= branch.fork + _PHRASE and len(copy.pieces[at]) > _DISTINCTIVE
            length = 2 + (copy.pieces[at] == _SPACE)
            if is_near or copy.tokens[at : at + length] == branch.tokens[:length]:
                return at
    return None


def _may_go_on(branch: Branch, copy: Copy) -> bool:
    limit = _PHRASE + (len(copy.tokens) - branch.fork if _moved_from(branch, copy) else 0)
    return branch.tokens[-1] != copy.tokens[-1] and len(branch.tokens) <= limit

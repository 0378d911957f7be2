"""The first paper's four decoders (§4.2.2), and the sampler that training uses.

`generate` cannot serve: its diverse beam search needs remote code, and its nucleus sampling
sorts the vocabulary at every step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from textattack_ext.models.decoding.state import DecoderState

TOP_P = 0.95
DIVERSITY_PENALTY = 1.0
LOW_DIVERSITY_GROUPS = 6
MIN_TOKENS = 3
# The vocabulary is searched in blocks of this many tokens.
_BLOCK = 16


@torch.inference_mode()
def decode(
    model: Any,
    sources: Sequence[list[int]],
    decoder: str,
    count: int,
    limits: Sequence[int],
    seeds: Sequence[int],
) -> list[list[list[int]]]:
    """For each source, up to `count` sequences within its limit, without the end token.

    Beams come likeliest first. What a source gets does not depend on the others.
    """
    if decoder == "sampling":
        end = model.config.eos_token_id
        drawn = sample(model, sources, count, limits, seeds)
        return [[tokens[:-1] if tokens[-1] == end else tokens for tokens in row] for row in drawn]
    groups = {"beam": 1, "low-diversity": min(LOW_DIVERSITY_GROUPS, count), "high-diversity": count}
    widths = [len(part) for part in np.array_split(range(count), groups[decoder])]
    return _beam_search(DecoderState.of(model, sources), widths, limits)


@torch.inference_mode()
def sample(
    model: Any,
    sources: Sequence[list[int]],
    count: int,
    limits: Sequence[int],
    seeds: Sequence[int],
    temperature: float = 1.0,
) -> list[list[list[int]]]:
    """`count` nucleus samples for each source. Those that ended in time keep their end token."""
    state = DecoderState.of(model, sources)
    drawn: list[list[list[int]]] = [[] for _ in sources]
    # The row of each unfinished sample. Those that agree so far share one.
    rows = [row for row in range(len(sources)) for _ in range(count)]
    # A generator for each sample, so that none depends on what else is in the batch.
    generators = [
        np.random.default_rng([seed, n, *ids])
        for seed, ids in zip(seeds, sources, strict=True)
        for n in range(count)
    ]
    while rows:
        probabilities = (_forbid_early_end(state, state.logits()) / temperature).softmax(dim=-1)
        tokens = sample_nucleus(probabilities, rows, generators).tolist()
        children = _Children()
        unfinished = {}
        for row, token, generator in zip(rows, tokens, generators, strict=True):
            source = state.owners[row]
            if token == state.end_token or len(state.sequences[row]) + 1 == limits[source]:
                drawn[source].append([*state.sequences[row], token])
            else:
                unfinished[generator] = children.row_of(row, token)
        children.take_over(state)
        generators, rows = list(unfinished), list(unfinished.values())
    return drawn


def sample_nucleus(
    probabilities: torch.Tensor, rows: list[int], generators: Sequence[np.random.Generator]
) -> torch.Tensor:
    """A token from each listed row. Drawing again when one is outside the nucleus needs no sort."""
    device, cumulative = probabilities.device, probabilities.cumsum(dim=1)
    row_of = torch.tensor(rows, device=device)
    tokens, pending = torch.empty_like(row_of), torch.arange(len(rows), device=device)
    while len(pending):
        open_rows = row_of[pending]
        draws = cumulative.new_tensor([[generators[at].random() for at in pending.tolist()]])
        # Looking every draw up in every row costs less than a copy of each draw's row.
        found = torch.searchsorted(cumulative, draws * cumulative[:, -1:])
        drawn = found.gather(0, open_rows[None])[0].clamp(max=cumulative.shape[1] - 1)
        tokens[pending] = drawn
        chance = probabilities[open_rows, drawn]
        rare = chance <= 1 - TOP_P
        others = probabilities[open_rows[rare]]
        likelier_mass = (others * (others > chance[rare, None])).sum(dim=1)
        pending = pending[rare][likelier_mass >= TOP_P]
    return tokens


def _forbid_early_end(state: DecoderState, scores: torch.Tensor) -> torch.Tensor:
    if len(state.sequences[0]) + 1 < MIN_TOKENS:
        scores[:, state.end_token] = -torch.inf
    return scores


class _Children(dict[tuple[int, int], int]):
    """The next step's rows: one for each distinct parent and token."""

    def row_of(self, parent: int, token: int) -> int:
        return self.setdefault((parent, token), len(self))

    def take_over(self, state: DecoderState) -> None:
        state.advance([parent for parent, _ in self], [token for _, token in self])


@dataclass(eq=False)
class _Group:
    width: int
    max_tokens: int
    # Rows of the running batch that belong to this group, and their summed scores.
    rows: list[int]
    scores: list[float]
    finished: list[tuple[float, list[int]]] = field(default_factory=list)

    def extend(
        self, state: DecoderState, options: np.ndarray, scores: np.ndarray
    ) -> list[tuple[int, int]]:
        """The row and token of each beam that goes on, from each row's options and their scores."""
        length, totals = len(state.sequences[0]) + 1, np.array(self.scores)[:, None] + scores
        # Each beam has one end token, so twice the width holds enough of the others.
        best = np.argsort(-totals, axis=None, kind="stable")[: 2 * self.width]
        beams = (best // totals.shape[1]).tolist()
        ranked = zip(beams, options.flat[best].tolist(), totals.flat[best].tolist(), strict=True)
        kept: list[tuple[int, int]] = []
        self.scores = []
        for rank, (beam, token, total) in enumerate(ranked):
            if len(kept) == self.width or total == -np.inf:
                break
            if token != state.end_token:
                kept.append((self.rows[beam], token))
                self.scores.append(total)
            elif rank < self.width:
                self.finish(total / length, state.sequences[self.rows[beam]])
        return kept

    def finish(self, score: float, sequence: list[int]) -> None:
        self.finished = sorted([*self.finished, (score, sequence)], reverse=True)[: self.width]

    def is_done(self, length: int) -> bool:
        full = len(self.finished) == self.width
        return not self.scores or (full and self.scores[0] / length <= self.finished[-1][0])


def _beam_search(
    state: DecoderState, widths: list[int], limits: Sequence[int]
) -> list[list[list[int]]]:
    """Diverse beam search (Vijayakumar et al., 2018); with one group, plain beam search."""
    searches = [
        [_Group(width, limit, [row], [0.0]) for width in widths] for row, limit in enumerate(limits)
    ]
    while state.sequences:
        length = len(state.sequences[0]) + 1
        log_probabilities = _forbid_early_end(state, state.logits().log_softmax(dim=-1))
        # Earlier groups penalise one token a beam, so a group's best all lie in this shortlist.
        top_scores, top_tokens = likeliest(log_probabilities, sum(widths) + 1)
        children = _Children()
        for groups in searches:
            times_chosen = np.zeros(log_probabilities.shape[1])
            for group in (group for group in groups if group.rows):
                options = top_tokens[group.rows]
                scores = top_scores[group.rows] - DIVERSITY_PENALTY * times_chosen[options]
                kept, group.rows = group.extend(state, options, scores), []
                np.add.at(times_chosen, [token for _, token in kept], 1)
                if group.is_done(length):
                    continue
                if length < group.max_tokens:
                    group.rows = [children.row_of(row, token) for row, token in kept]
                else:
                    for (row, token), score in zip(kept, group.scores, strict=True):
                        group.finish(score / length, [*state.sequences[row], token])
        children.take_over(state)
    ranked = (
        sorted((entry for group in groups for entry in group.finished), reverse=True)
        for groups in searches
    )
    return [[sequence for _, sequence in entries] for entries in ranked]


def likeliest(scores: torch.Tensor, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`topk`, which on a CPU is slow. The best tokens lie in the blocks with the best maxima."""
    blocks, rest = divmod(scores.shape[1], _BLOCK)
    if scores.is_cpu and blocks > count:
        maxima = scores[:, : blocks * _BLOCK].unflatten(1, (_BLOCK, blocks)).amax(dim=1)
        best = maxima.topk(count, sorted=False).indices
        tokens = (best[:, :, None] + blocks * torch.arange(_BLOCK)).flatten(1)
        leftovers = (blocks * _BLOCK + torch.arange(rest)).expand(len(scores), -1)
        tokens = torch.cat([tokens, leftovers], dim=1)
        top = scores.gather(1, tokens).topk(count)
        return top.values.numpy(), tokens.gather(1, top.indices).numpy()
    top = scores.topk(min(count, scores.shape[1]))
    return top.values.cpu().numpy(), top.indices.cpu().numpy()

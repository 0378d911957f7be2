"""The first paper's four decoders (§4.2.2), and the sampler that training uses.

`generate` cannot serve: its diverse beam search needs remote code, and its nucleus sampling
sorts the vocabulary at every step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from textattack_ext.models.steps import Steps

TOP_P = 0.95
DIVERSITY_PENALTY = 1.0
LOW_DIVERSITY_GROUPS = 6
MIN_TOKENS = 3


@torch.inference_mode()
def decode(
    model: Any, source: list[int], decoder: str, count: int, max_tokens: int, seed: int
) -> list[list[int]]:
    """Up to `count` token sequences, the likeliest first for beams, without the end token."""
    if decoder == "sampling":
        end = model.config.eos_token_id
        drawn = sample(model, [source], count, max_tokens, seed)[0]
        return [tokens[:-1] if tokens[-1] == end else tokens for tokens in drawn]
    groups = {"beam": 1, "low-diversity": min(LOW_DIVERSITY_GROUPS, count), "high-diversity": count}
    widths = [len(part) for part in np.array_split(range(count), groups[decoder])]
    return _beam_search(Steps.of(model, [source], [0] * len(widths)), widths, max_tokens)


@torch.inference_mode()
def sample(
    model: Any,
    sources: Sequence[list[int]],
    count: int,
    max_tokens: int,
    seed: int,
    temperature: float = 1.0,
) -> list[list[list[int]]]:
    """`count` nucleus samples for each source. Those that ended in time keep their end token."""
    steps = Steps.of(model, sources, [owner for owner in range(len(sources)) for _ in range(count)])
    generator = torch.Generator(model.device).manual_seed(seed)
    drawn: list[list[list[int]]] = [[] for _ in sources]
    while steps.sequences:
        probabilities = (_forbid_early_end(steps, steps.logits()) / temperature).softmax(dim=-1)
        tokens, going_on = sample_nucleus(probabilities, generator).tolist(), []
        for row, (sequence, token) in enumerate(zip(steps.sequences, tokens, strict=True)):
            if token == steps.end_token or len(sequence) + 1 == max_tokens:
                drawn[steps.owners[row]].append([*sequence, token])
            else:
                going_on.append(row)
        steps.advance(going_on, [tokens[row] for row in going_on])
    return drawn


def _forbid_early_end(steps: Steps, scores: torch.Tensor) -> torch.Tensor:
    if len(steps.sequences[0]) + 1 < MIN_TOKENS:
        scores[:, steps.end_token] = -torch.inf
    return scores


def sample_nucleus(probabilities: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """One token a row. Drawing again when a token is outside the nucleus needs no sort."""
    tokens = torch.empty(len(probabilities), dtype=torch.long, device=probabilities.device)
    pending = torch.arange(len(probabilities), device=probabilities.device)
    while len(pending):
        rows = probabilities[pending]
        cumulative = rows.cumsum(dim=1)
        draws = torch.rand(len(rows), 1, generator=generator, device=rows.device)
        drawn = torch.searchsorted(cumulative, draws * cumulative[:, -1:]).clamp(
            max=rows.shape[1] - 1
        )
        tokens[pending] = drawn[:, 0]
        likelier_mass = (rows * (rows > rows.gather(1, drawn))).sum(dim=1)
        pending = pending[likelier_mass >= TOP_P]
    return tokens


@dataclass(eq=False)
class _Group:
    width: int
    # Rows of the running batch that belong to this group, and their summed scores.
    rows: list[int]
    scores: list[float]
    finished: list[tuple[float, list[int]]] = field(default_factory=list)

    def finish(self, score: float, sequence: list[int]) -> None:
        self.finished = sorted([*self.finished, (score, sequence)], reverse=True)[: self.width]

    def is_done(self, length: int) -> bool:
        full = len(self.finished) == self.width
        return not self.scores or (full and self.scores[0] / length <= self.finished[-1][0])


def _beam_search(steps: Steps, widths: list[int], max_tokens: int) -> list[list[int]]:
    """Diverse beam search (Vijayakumar et al., 2018); with one group, plain beam search."""
    groups = [_Group(width, [row], [0.0]) for row, width in enumerate(widths)]
    running = list(groups)
    for length in range(1, max_tokens + 1):
        log_probabilities = _forbid_early_end(steps, steps.logits().log_softmax(dim=-1))
        vocabulary = log_probabilities.shape[1]
        # Earlier groups penalise at most sum(widths) tokens, so the best all lie in this shortlist.
        top = log_probabilities.topk(min(vocabulary, sum(widths) + max(widths) + 1))
        top_scores, top_tokens = top.values.cpu().numpy(), top.indices.cpu().numpy()
        times_chosen = np.zeros(vocabulary)
        parents: list[int] = []
        tokens: list[int] = []
        for group in list(running):
            options = top_tokens[group.rows]
            totals = np.array(group.scores)[:, None] + top_scores[group.rows]
            totals -= DIVERSITY_PENALTY * times_chosen[options]
            kept: list[tuple[int, int]] = []
            group.scores = []
            for rank, flat in enumerate(np.argsort(-totals, axis=None, kind="stable")):
                beam, option = divmod(int(flat), totals.shape[1])
                row, token, total = (
                    group.rows[beam],
                    int(options[beam, option]),
                    totals[beam, option],
                )
                if len(kept) == group.width or total == -np.inf:
                    break
                if token != steps.end_token:
                    kept.append((row, token))
                    group.scores.append(total)
                elif rank < group.width:
                    group.finish(total / length, steps.sequences[row])
            np.add.at(times_chosen, [token for _, token in kept], 1)
            if group.is_done(length):
                running.remove(group)
                continue
            group.rows = list(range(len(parents), len(parents) + len(kept)))
            parents += [row for row, _ in kept]
            tokens += [token for _, token in kept]
        if not running:
            break
        steps.advance(parents, tokens)
    for group in running:
        for row, score in zip(group.rows, group.scores, strict=True):
            group.finish(score / max_tokens, steps.sequences[row])
    ranked = sorted((entry for group in groups for entry in group.finished), reverse=True)
    return [sequence for _, sequence in ranked]

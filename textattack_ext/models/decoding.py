"""The first paper's four decoders (§4.2.2), for one source text at a time.

`generate` cannot serve: its diverse beam search needs remote code, and its nucleus sampling
sorts the vocabulary at every step.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

DECODERS = ("beam", "sampling", "low-diversity", "high-diversity")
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
        return _sample(_Steps(model, source, count), max_tokens, seed)
    groups = {"beam": 1, "low-diversity": min(LOW_DIVERSITY_GROUPS, count), "high-diversity": count}
    widths = [len(part) for part in np.array_split(range(count), groups[decoder])]
    return _beam_search(_Steps(model, source, len(widths)), widths, max_tokens)


class _Steps:
    """Runs the decoder a token at a time over a changing set of sequences."""

    def __init__(self, model: Any, source: list[int], rows: int) -> None:
        self.model = model
        self.end_token: int = model.config.eos_token_id
        self.sequences: list[list[int]] = [[] for _ in range(rows)]
        source_ids = torch.tensor([source], device=model.device)
        self._encoded = model.get_encoder()(input_ids=source_ids).last_hidden_state
        self._cache: Any = None

    def log_probabilities(self) -> torch.Tensor:
        start = self.model.config.decoder_start_token_id
        last = [sequence[-1:] or [start] for sequence in self.sequences]
        output = self.model(
            encoder_outputs=(self._encoded.expand(len(last), -1, -1),),
            decoder_input_ids=torch.tensor(last, device=self.model.device),
            past_key_values=self._cache,
            use_cache=True,
        )
        self._cache = output.past_key_values
        scores = output.logits[:, -1].float().log_softmax(dim=-1)
        if len(self.sequences[0]) + 1 < MIN_TOKENS:
            scores[:, self.end_token] = -torch.inf
        return scores

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        """Go on with the sequences `parents`, each extended by its token."""
        if parents and parents != list(range(len(self.sequences))):
            # Cross-attention keys are the same in every row: only their number can change.
            same_size = len(parents) == len(self.sequences)
            cache = self._cache.self_attention_cache if same_size else self._cache
            cache.reorder_cache(torch.tensor(parents, device=self.model.device))
        self.sequences = [[*self.sequences[p], t] for p, t in zip(parents, tokens, strict=True)]


def _sample(steps: _Steps, max_tokens: int, seed: int) -> list[list[int]]:
    generator = torch.Generator(steps.model.device).manual_seed(seed)
    finished = []
    while steps.sequences and len(steps.sequences[0]) < max_tokens:
        tokens = sample_nucleus(steps.log_probabilities().softmax(dim=-1), generator).tolist()
        finished += [
            s for s, t in zip(steps.sequences, tokens, strict=True) if t == steps.end_token
        ]
        going_on = [row for row, token in enumerate(tokens) if token != steps.end_token]
        steps.advance(going_on, [tokens[row] for row in going_on])
    return finished + steps.sequences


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


def _beam_search(steps: _Steps, widths: list[int], max_tokens: int) -> list[list[int]]:
    """Diverse beam search (Vijayakumar et al., 2018); with one group, plain beam search."""
    groups = [_Group(width, [row], [0.0]) for row, width in enumerate(widths)]
    running = list(groups)
    for length in range(1, max_tokens + 1):
        log_probabilities = steps.log_probabilities()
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
                beam, option = np.unravel_index(flat, totals.shape)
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

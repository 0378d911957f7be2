"""The model work of a training step, as one process does it on its part of a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from textattack_ext.models.decoding.decoders import sample
from textattack_ext.models.paraphraser import Prompt
from textattack_ext.training.distributed import Replica
from textattack_ext.training.estimators import policy_loss, rarity
from textattack_ext.training.policy import Policy
from textattack_ext.training.settings import TrainSettings


class Episode(NamedTuple):
    """One text's samples, what each earned, and what the text usually earns."""

    source: list[int]
    samples: list[list[int]]
    rewards: list[float]
    baseline: float


def draw_samples(
    replica: Replica, prompts: Sequence[Prompt], *, settings: TrainSettings, entropy: list[int]
) -> list[list[list[int]]]:
    """`entropy` names the step, so that a resumed run draws as an unbroken one."""
    policy, seed = replica.policy, int(np.random.default_rng(entropy).integers(2**31))

    def draw(piece: Sequence[Prompt]) -> list[list[list[int]]]:
        sources = [prompt.source for prompt in piece]
        limits = [settings.max_tokens or prompt.max_tokens for prompt in piece]
        with policy.paraphraser.autocast():
            return sample(
                policy.model, sources, settings.samples, limits, seed, settings.temperature
            )

    return [samples for piece in policy.in_pieces(prompts, draw) for samples in piece]


def decode_candidates(
    replica: Replica, sentences: Sequence[str], *, settings: TrainSettings
) -> list[list[str]]:
    return replica.policy.paraphraser.rewrite_each(
        sentences,
        decoder=settings.decoder,
        count=settings.candidates,
        max_tokens=settings.max_tokens,
        seed=settings.seed,
    )


def imitation_loss(
    policy: Policy, pairs: Sequence[tuple[list[int], list[int]]]
) -> tuple[torch.Tensor, float]:
    loss = policy.supervised_loss(pairs)
    return loss, loss.item()


def reinforce_loss(
    policy: Policy, episodes: Sequence[Episode], *, settings: TrainSettings
) -> tuple[torch.Tensor, np.ndarray]:
    """The loss; and by text and sample, the reward as paid, the KL and the entropy."""
    sources, samples, rewards, baselines = zip(*episodes, strict=True)
    reference = policy.reference_log_probabilities(sources, samples)
    current, entropy = policy.log_probabilities(sources, samples)
    paid = current.new_tensor(rewards)
    if settings.rarity_bonus:
        paid *= rarity(current * current.new_tensor([list(map(len, row)) for row in samples]))
    expected = current.new_tensor(baselines)
    loss, kl = policy_loss(
        settings.estimator, current, reference, paid, expected, settings.kl_weight
    )
    return loss, torch.stack([paid, kl, entropy]).numpy(force=True)

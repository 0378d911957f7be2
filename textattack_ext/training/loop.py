"""One update of policy gradient: sample, reward, loss, step (the first paper's Equations 3 to 7).

The paper samples whole rewrites. A policy that rewords in place is given single edits instead, each
with its own reward: one bad word then spoils no other, and many edits share one pass.
"""

import math
import statistics
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch

from textattack_ext.training.distributed import ProcessGroup, Replica
from textattack_ext.training.policy import Policy, Sample
from textattack_ext.training.reward import Reward, pass_rates
from textattack_ext.training.settings import TrainSettings
from textattack_ext.training.tasks import Task


class Episode(NamedTuple):
    """One text's samples, what each earned, and what the text usually earns."""

    source: list[int]
    samples: list[Sample]
    rewards: list[float]
    baseline: float


def reinforce(
    group: ProcessGroup,
    reward: Reward,
    tasks: Sequence[Task],
    baselines: dict[str, float],
    learning_rate: float,
    seed: int,
) -> dict[str, Any]:
    """Make the better samples likelier. Updates `baselines`, and returns a row for the log."""
    policy, settings = group.replica.policy, reward.settings
    tasks = sorted(tasks, key=lambda task: len(task.prompt.source))

    drawn = group.share(partial(_draw, seed=seed), tasks)

    scores = reward.by_task(tasks, [[sample.rewrite for sample in samples] for samples in drawn])
    usual = statistics.fmean(baselines.values()) if baselines else 0.0
    episodes = []
    for task, samples, own in zip(tasks, drawn, scores, strict=True):
        earned = [score.reward for score in own]
        baseline = statistics.fmean(earned) if policy.by_edit else baselines.get(task.key, usual)
        episodes.append(Episode(task.prompt.source, samples, earned, baseline))

    notes = group.update(episodes, partial(reinforce_loss, settings=settings), learning_rate)

    paid, kl, entropy = zip(*(row for rows in notes for row in rows), strict=True)
    if not (policy.by_edit or settings.refresh_baselines):
        baselines.update(zip([task.key for task in tasks], paid, strict=True))
    every = [score for own in scores for score in own]
    return {
        "samples": len(every),
        "reward": statistics.fmean(score.reward for score in every),
        "fooled": statistics.fmean(score.fooled for score in every),
        "kl": statistics.fmean(kl),
        "entropy": statistics.fmean(entropy),
        "pass_rates": pass_rates(every, group.replica.gates.names),
    }


def _draw(replica: Replica, tasks: Sequence[Task], *, seed: int) -> list[list[Sample]]:
    return replica.policy.draw([task.prompt for task in tasks], seed)


def reinforce_loss(
    policy: Policy, episodes: Sequence[Episode], *, settings: TrainSettings
) -> tuple[torch.Tensor, list[list[float]]]:
    """The mean over the texts; and for each text its mean reward as paid, KL and entropy."""
    sources, samples, _, _ = zip(*episodes, strict=True)
    with policy.as_reference():
        references, _ = policy.log_probabilities(sources, samples)
    currents, entropies = policy.log_probabilities(sources, samples)
    losses, notes = [], []
    for at, episode in enumerate(episodes):
        current, reference = currents[at], references[at]
        paid = current.new_tensor(episode.rewards)
        if not policy.by_edit:
            paid *= rarity(current) if settings.rarity_bonus else 1
            lengths = current.new_tensor([len(sample.tokens) for sample in episode.samples])
            current, reference = current / lengths, reference / lengths
        loss, kl = policy_loss(
            settings.estimator, current, reference, paid, episode.baseline, settings.kl_weight
        )
        losses.append(loss)
        notes.append(torch.stack([paid, kl, entropies[at]]).mean(dim=1))
    return torch.stack(losses).mean(), torch.stack(notes).tolist()


def policy_loss(
    estimator: str,
    log_probabilities: torch.Tensor,
    reference_log_probabilities: torch.Tensor,
    rewards: torch.Tensor,
    baseline: float,
    kl_weight: float,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Equations 4 to 6 for one text's samples, and each sample's KL."""
    # The penalty is part of the reward, so no gradient flows through it.
    kl = (log_probabilities - reference_log_probabilities).detach()
    returns = rewards - kl_weight * kl
    others = (returns.sum() - returns) / max(1, len(returns) - 1)
    advantages = returns - (others if estimator == "rloo" else baseline)
    advantages = advantages.clamp(min=0) if estimator == "clipped" else advantages
    return -(advantages * log_probabilities).mean(), kl


def rarity(sequence_log_probabilities: torch.Tensor) -> torch.Tensor:
    """A factor on the reward: 0 for a certain rewrite, 1 for one in 48, and at most 1.5.

    An attack needs one good candidate of many, but plain policy gradient makes them all alike.
    """
    return (-sequence_log_probabilities.detach() / math.log(48)).clamp(max=1.5)


def imitation_loss(
    policy: Policy, pairs: Sequence[tuple[list[int], list[int]]]
) -> tuple[torch.Tensor, float]:
    """Each pair weighs the same, or its weight would depend on the others in its micro-batch."""
    sources, targets = zip(*pairs, strict=True)
    likelihoods, _ = policy.log_probabilities(sources, [[Sample(target)] for target in targets])
    loss = -torch.cat([own / len(t) for own, t in zip(likelihoods, targets, strict=True)]).mean()
    return loss, loss.item()

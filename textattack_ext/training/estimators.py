"""Equations 3 to 6 of the first paper. Tensors are texts × samples."""

import math

import torch


def advantages(
    estimator: str, rewards: torch.Tensor, baselines: torch.Tensor, penalties: torch.Tensor
) -> torch.Tensor:
    """Equation 4. `penalties` is β times each sample's KL estimate."""
    returns = rewards - penalties
    if estimator == "rloo":
        others = (returns.sum(dim=1, keepdim=True) - returns) / (returns.shape[1] - 1)
        return returns - others
    above_baseline = returns - baselines[:, None]
    return above_baseline.clamp(min=0) if estimator == "clipped" else above_baseline


def policy_loss(
    estimator: str,
    log_probabilities: torch.Tensor,
    reference_log_probabilities: torch.Tensor,
    rewards: torch.Tensor,
    baselines: torch.Tensor,
    kl_weight: float,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Equation 6, and each sample's KL. The log-probabilities are already divided by length."""
    # The penalty is part of the reward, so no gradient flows through it.
    kl = (log_probabilities - reference_log_probabilities).detach()
    weights = advantages(estimator, rewards, baselines, kl_weight * kl)
    return -(weights * log_probabilities).mean(), kl


def rarity(sequence_log_probabilities: torch.Tensor) -> torch.Tensor:
    """A factor on the reward: 0 for a certain rewrite, 1 for one in 48, and at most 1.5.

    An attack needs one good candidate of many, but plain policy gradient makes them all alike.
    """
    return (-sequence_log_probabilities.detach() / math.log(48)).clamp(max=1.5)

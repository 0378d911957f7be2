"""Equations 3 to 7 against values worked out by other means."""

import math

import numpy as np
import pytest
import torch

from textattack_ext.training.loop import imitation_loss, policy_loss, rarity
from textattack_ext.training.policy import Policy, Sample
from textattack_ext.training.reward import Score, pass_rates, reward_for
from textattack_ext.training.settings import TrainSettings, train_settings

SOURCES = [[6, 8, 11, 15, 1], [9, 1]]
TARGETS = [[[7, 9, 1], [6, 8, 12, 20, 1]], [[10, 1], [16, 16, 16, 1]]]
SAMPLES = [[Sample(tokens) for tokens in own] for own in TARGETS]


@pytest.mark.parametrize(
    ("after", "expected"), [(0.8, 3.5), (0.89, 0.35), (0.6, 10), (0.1, 10), (0.9, 0), (0.95, 0)]
)
def test_the_papers_reward_is_35_times_the_drop_between_0_and_10(after, expected):
    before, after = np.array([0.1, 0.9]), np.array([1 - after, after])
    assert reward_for(before, after, 1, train_settings("paper")) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([0.9, 0.1], [0.75, 0.25], 10 * 0.5**0.5),  # odds of 9, then of 3
        ([10_000 / 10_001, 1 / 10_001], [100 / 101, 1 / 101], 10 * 0.5**0.5),
        ([0.8, 0.05, 0.15], [0.3, 0.2, 0.5], 10),
        (
            [0.8, 0.2, 0.0],
            [0.5, 0.25, 0.25],
            10 * 0.5**0.5,
        ),  # against the strongest rival: 4, then 2
        ([1.0, 0.0], [1.0, 0.0], 0),
        ([1.0, 0.0], [0.0, 1.0], 10),
    ],
)
def test_the_default_reward_is_the_root_of_the_share_of_the_margin_that_is_gone(
    before, after, expected
):
    reward = reward_for(np.array(before), np.array(after), 0, TrainSettings())
    assert reward == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "advantages"),
    [
        # KL is 1, 0 and -0.5, so with β = 0.4 the returns are 9.6, 0 and 2.2. The baseline is 3.
        ("reinforce", [6.6, -3.0, -0.8]),
        ("clipped", [6.6, 0.0, 0.0]),
        ("rloo", [9.6 - 1.1, 0 - 5.9, 2.2 - 4.8]),
    ],
)
def test_the_loss_and_its_gradient(estimator, advantages):
    own = torch.tensor([-1.0, -2.0, -1.5], requires_grad=True)
    reference, rewards = torch.tensor([-2.0, -2.0, -1.0]), torch.tensor([10.0, 0.0, 2.0])
    loss, kl = policy_loss(estimator, own, reference, rewards, 3.0, 0.4)
    loss.backward()
    assert kl.tolist() == [1.0, 0.0, -0.5]
    assert loss.item() == pytest.approx(np.dot(advantages, [1, 2, 1.5]) / 3, abs=1e-5)
    assert own.grad.tolist() == pytest.approx([-a / 3 for a in advantages], abs=1e-5)


def test_the_rarity_bonus():
    probabilities = torch.tensor([1, 48**-0.5, 1 / 48, 1e-9])
    assert rarity(probabilities.log()).tolist() == pytest.approx([0, 0.5, 1, 1.5])


@pytest.mark.parametrize("adapter", [True, False])
def test_log_probabilities_match_the_models_own_and_the_reference_stays_frozen(
    base_policy, adapter
):
    policy = Policy(TrainSettings(policy=base_policy, adapter=adapter, precision="float32"))

    def one_by_one():
        def tensor(ids):
            return torch.tensor([ids], device=policy.model.device)

        return [
            -policy.model(input_ids=tensor(source), labels=tensor(target)).loss.item() * len(target)
            for source, targets in zip(SOURCES, TARGETS, strict=True)
            for target in targets
        ]

    untrained = one_by_one()
    policy.accumulate([(SOURCES[0], TARGETS[0][0])], imitation_loss, total=1)
    policy.step(0.02)
    with policy.as_reference():
        reference = torch.stack(policy.log_probabilities(SOURCES, SAMPLES)[0])
    own, entropy = map(torch.stack, policy.log_probabilities(SOURCES, SAMPLES))
    assert own.flatten().tolist() == pytest.approx(one_by_one(), abs=1e-4)
    assert reference.flatten().tolist() == pytest.approx(untrained, abs=1e-4)
    assert own[0, 0] > reference[0, 0]
    assert ((entropy > 0) & (entropy < math.log(29))).all()


def test_an_edit_gets_no_credit_for_the_copied_tokens_before_it(base_policy):
    policy = Policy(TrainSettings(policy=base_policy, precision="float32"))
    samples = [Sample([6, 8, 12, 20]), Sample([6, 8]), Sample([6, 8, 12, 20], start=2)]
    whole, copied, edit = policy.log_probabilities(SOURCES[:1], [samples])[0][0].tolist()
    assert edit == pytest.approx(whole - copied, abs=1e-5)


def test_a_batch_that_runs_out_of_memory_shrinks_and_gives_the_same_gradient(base_policy):
    gradients = []
    for fits in (4, 1):
        policy = Policy(TrainSettings(policy=base_policy, precision="float32"))

        def loss_of(policy, piece, fits=fits):
            # The last text is the large one, so the failure comes after a piece has counted.
            if len(piece) > fits and 3 in piece:
                raise torch.OutOfMemoryError
            sources, targets = [SOURCES[i // 2] for i in piece], [SAMPLES[i % 2] for i in piece]
            return -torch.cat(policy.log_probabilities(sources, targets)[0]).mean(), None

        policy.accumulate(range(4), loss_of, total=4)
        gradients.append(torch.cat([p.grad.flatten() for p in policy.parameters.values()]))
    assert policy.micro_batch == 1
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_the_micro_batch_changes_neither_the_samples_nor_the_warm_start(base_policy):
    settings = TrainSettings(policy=base_policy, precision="float32")
    policy, samples, gradients = Policy(settings), [], []
    sentences = ["a film", "the plot was not very good", "the cast is fine", "dull"]
    prompts = [policy.paraphraser.prompt(sentence) for sentence in sentences]
    pairs = [(SOURCES[i], target) for i in (0, 1) for target in TARGETS[i]]
    for policy.micro_batch in (4, 1):
        samples.append(policy.draw(prompts, seed=0))
        policy.accumulate(pairs, imitation_loss, total=4)
        gradients.append(torch.cat([p.grad.flatten() for p in policy.parameters.values()]))
    assert samples[0] == samples[1]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_a_pass_rate_counts_only_the_samples_that_reach_the_check():
    refusals = ["new", "new", "guard", "similarity", None, None, None, "meaning"]
    gates = ["length", "similarity", "meaning"]
    rates = pass_rates([Score(refused_by=name) for name in refusals], gates)
    assert rates == pytest.approx(
        {"new": 6 / 8, "guard": 5 / 6, "length": 1, "similarity": 4 / 5, "meaning": 3 / 4}
    )


def test_a_spared_sample_counts_in_no_later_pass_rate():
    scores = [Score(spared=True), Score(refused_by="similarity"), Score()]
    assert pass_rates(scores, ["meaning", "similarity"])["similarity"] == 0.5

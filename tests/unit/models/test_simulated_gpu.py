from functools import partial

import numpy as np
import pytest
import torch
from fakes.gpu import simulated_gpu  # noqa: F401
from fakes.networks import teach_to_reword

from textattack_ext.config import DECODERS
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.devices import place, using_device
from textattack_ext.training.loop import Episode, reinforce_loss
from textattack_ext.training.policy import Policy
from textattack_ext.training.settings import train_settings

pytestmark = pytest.mark.usefixtures("simulated_gpu")
SENTENCES = ["the film is good", "a plot was bad"]


@pytest.fixture
def t5(t5):
    return teach_to_reword(t5)


def test_the_simulation_refuses_what_a_gpu_would(make_bert):
    model, tokens = place(make_bert()), torch.tensor([[6, 8, 1]])
    with pytest.raises(RuntimeError, match="same device"):
        model(tokens)
    with pytest.raises(TypeError, match="to numpy"):
        model(tokens.to(model.device)).logits.detach().numpy()


def test_a_classifier_gives_the_cpus_scores(make_bert, tokenizer):
    expected = Classifier(make_bert(), tokenizer)(SENTENCES)
    assert Classifier(place(make_bert()), tokenizer)(SENTENCES) == pytest.approx(expected)


@pytest.mark.parametrize("decoder", DECODERS)
def test_each_decoder_gives_the_cpus_rewrites(t5, tokenizer, decoder):
    def rewrites():
        seeded = list(zip(SENTENCES, (3, 4), strict=True))
        policy = Paraphraser(t5, tokenizer)
        return policy.rewrite_each(seeded, decoder=decoder, count=6, max_tokens=None)

    expected = rewrites()
    assert place(t5).device.type == "cuda"
    assert rewrites() == expected != [[], []]


@pytest.mark.parametrize("decoder", ["beam", "branching"])
def test_an_update_gives_the_cpus_weights(base_policy, decoder):
    def updated(device):
        with using_device(device):
            policy = Policy(settings := train_settings(policy=base_policy, decoder=decoder))
        prompts = list(map(policy.paraphraser.prompt, SENTENCES))
        episodes = [
            Episode(prompt.source, samples, list(np.arange(len(samples), dtype=float)), 0.5)
            for prompt, samples in zip(prompts, policy.draw(prompts, seed=0), strict=True)
        ]
        policy.accumulate(episodes, partial(reinforce_loss, settings=settings), len(episodes))
        policy.step(0.01)
        assert policy.model.device.type == device
        return policy.weights()

    torch.testing.assert_close(updated("cuda"), updated("cpu"))

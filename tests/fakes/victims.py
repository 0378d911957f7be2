"""Small victims and surrogates whose behaviour a test can work out by hand."""

import math
import re

from textattack.models.wrappers import ModelWrapper

CLASSES = ("negative", "positive")
FIVE_RECIPES = ("xai-greybox", "rl-paraphrase", "shared-textfooler", "shared-bae", "shared-iga")


class WordWeights:
    """Positive log-odds are the bias plus the weights of the words present."""

    classes = CLASSES

    def __init__(self, weights, bias=-1.0, name="word-weights"):
        self.weights, self.bias, self.name, self.seen = weights, bias, name, []

    def __call__(self, texts):
        self.seen += texts
        return [[1 - (positive := self.positive(text)), positive] for text in texts]

    def positive(self, text):
        words = set(re.findall(r"\w+", text if isinstance(text, str) else " ".join(text)))
        return 1 / (1 + math.exp(-self.bias - sum(self.weights.get(word, 0) for word in words)))


class CountingVictim(WordWeights, ModelWrapper):
    """Keeps in `seen` every text that it was sent."""


def stubborn():
    return CountingVictim({}, bias=3.0)

"""A constraint set with no model in it."""

from difflib import SequenceMatcher

import numpy as np

from textattack_ext.config import GateSettings
from textattack_ext.validity import Gates, paper
from textattack_ext.validity.gate import Gate


class SharedCharacters(Gate):
    """Stands in for the similarity gate."""

    name, higher_is_better = "similarity", True

    def __init__(self, floor):
        super().__init__()
        self.floor = floor

    def forward(self, pairs):
        scores = np.array([SequenceMatcher(None, *pair, autojunk=False).ratio() for pair in pairs])
        return scores, scores >= self.floor


class RefusesWords(Gate):
    """Stands in for the meaning gate: it refuses a sentence that gains one of these words."""

    name, higher_is_better = "meaning", True

    def __init__(self, words):
        super().__init__()
        self.words, self.seen = set(words), []

    def forward(self, pairs):
        self.seen += pairs
        gained = [set(new.split()) - set(old.split()) for old, new in pairs]
        passed = np.array([self.words.isdisjoint(words) for words in gained])
        return passed.astype(float), passed


def fake_gates(settings=None, refuses=()):
    """The real length and contrast gates. Similarity has a floor only if the settings name one."""
    settings = settings or GateSettings()
    gates = [
        paper.LengthGate(settings.max_length_difference),
        paper.ContrastGate(),
        SharedCharacters(settings.min_similarity or 0),
    ]
    if settings.constraints != "paper":
        gates.append(RefusesWords(refuses))
    return Gates(settings, gates)

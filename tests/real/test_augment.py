"""The augmenters on the real models."""

import random

import pytest

from textattack_ext.augmentation import RecipeAugmenter
from textattack_ext.config import GateSettings
from textattack_ext.validity import Gates

TEXT = "The film has a good story."


@pytest.mark.parametrize("recipe", ["xai-greybox", "rl-paraphrase"])
def test_the_rewrites_pass_the_real_gates(recipe):
    random.seed(0)
    found = RecipeAugmenter(recipe, transformations_per_example=2).augment(TEXT)
    assert len({TEXT, *found}) == 3
    assert all(verdict.passed for verdict in Gates.load(GateSettings()).check(TEXT, found))

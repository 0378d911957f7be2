import functools

import pytest
from fakes.victims import CLASSES, FIVE_RECIPES, WordWeights
from textattack.shared import logger

from textattack_ext import recipes
from textattack_ext.config import BASE_POLICY, MASKED_LM, GateSettings
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.validity import Gates


@pytest.fixture(scope="session")
def gates():
    return Gates.load(GateSettings())


@pytest.fixture(scope="session")
def masked_lm():
    return MaskedLM.load(MASKED_LM)


@pytest.fixture(scope="session")
def build(masked_lm, synonyms):
    """A recipe on the real gates and language models, with few candidates to keep it quick."""
    policy = functools.cache(lambda: Paraphraser.load(BASE_POLICY))

    def build(name, victim, budget=None, **options):
        if name == "xai-greybox":
            surrogate = WordWeights({"good": 2.5, "great": 2.5, "film": 0.3}, bias=-0.7)
            defaults = {"masked_lm": masked_lm, "surrogates": [surrogate], "classes": CLASSES}
            # Outside TextAttack's command nothing else seeds the search.
            defaults["seed"] = 0
        elif name == "rl-paraphrase":
            # Unlike the bundled policy it drops words, which is what fools the test victims.
            defaults = {"policy": policy(), "candidates": 12, "guard": False, "surrogates": []}
        else:
            defaults = (
                {"max_candidates": 12}
                if "bae" in name or "-lm-" in name
                else {"synonyms": synonyms}
            )
        attack = getattr(recipes, RECIPES[name]).build(victim, **defaults | options)
        if budget is not None:
            attack.goal_function.query_budget = budget
        return attack

    return build


@pytest.fixture(params=FIVE_RECIPES)
def recipe(request):
    return request.param


@pytest.fixture
def textattack_log(caplog, monkeypatch):
    monkeypatch.setattr(logger, "propagate", True)
    return caplog

import pytest
from fakes.language import FakeMaskedLM, fake_language_models  # noqa: F401
from fakes.victims import CLASSES, FIVE_RECIPES, WordWeights
from textattack.shared import logger

from textattack_ext import recipes
from textattack_ext.config import GateSettings
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.validity import Gates


@pytest.fixture
def gates():
    return Gates.load(GateSettings())


@pytest.fixture(scope="session")
def masked_lm():
    return FakeMaskedLM()


@pytest.fixture
def build(fake_language_models, synonyms):  # noqa: F811
    """A recipe on fake gates and language models."""

    def build(name, victim, budget=None, **options):
        # Outside TextAttack's command nothing else seeds the search.
        defaults = {"seed": 0}
        if name == "xai-greybox":
            surrogate = WordWeights({"good": 2.5, "great": 2.5, "film": 0.3}, bias=-0.7)
            defaults |= {"surrogates": [surrogate], "classes": CLASSES}
        elif name == "rl-paraphrase":
            defaults |= {"surrogates": []}
        elif "bae" in name or "-lm-" in name:
            defaults |= {"max_candidates": 12}
        elif name.startswith("shared-"):
            defaults |= {"synonyms": synonyms}
        attack = getattr(recipes, RECIPES[name]).build(victim, **defaults | options)
        if budget is not None:
            attack.goal_function.query_budget = budget
        return attack

    return build


@pytest.fixture(params=dict.fromkeys([*FIVE_RECIPES, "stock-phrases"]))
def recipe(request):
    return request.param


@pytest.fixture
def textattack_log(caplog, monkeypatch):
    monkeypatch.setattr(logger, "propagate", True)
    return caplog

import functools
import json

import pytest
from textattack.shared import logger
from victims import CLASSES, WordWeights

from textattack_ext import recipes
from textattack_ext.config import BASE_POLICY, MASKED_LM, GateSettings
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.validity import Gates

NEIGHBOURS = {
    "good": ["fine", "decent", "bad"],
    "great": ["excellent", "terrific"],
    "bad": ["poor", "awful"],
    "poor": ["bad", "weak"],
    "film": ["movie", "picture"],
    "films": ["movies"],
    "movie": ["film"],
    "story": ["tale", "narrative"],
    "acting": ["performance"],
    "running": ["jogging"],
    "cafe": ["bar"],
    "café": ["bar"],
    "don": ["wear"],
    "br": ["break"],
    "split": ["divide"],
    "man": ["guy"],
    "it": ["that"],
}


@pytest.fixture(scope="session")
def gates():
    return Gates.load(GateSettings())


@pytest.fixture(scope="session")
def masked_lm():
    return MaskedLM.load(MASKED_LM)


@pytest.fixture(scope="session")
def synonyms(tmp_path_factory):
    path = tmp_path_factory.mktemp("synonyms") / "neighbours.json"
    path.write_text(json.dumps(NEIGHBOURS))
    return path


@pytest.fixture(scope="session")
def build(masked_lm, synonyms):
    """A recipe on the real gates and language models, with few candidates to keep it quick."""
    policy = functools.cache(lambda: Paraphraser.load(BASE_POLICY))

    def build(name, victim, budget=None, **options):
        if name == "xai-greybox":
            surrogate = WordWeights({"good": 2.5, "great": 2.5, "film": 0.3}, bias=-0.7)
            defaults = {"masked_lm": masked_lm, "surrogates": [surrogate], "classes": CLASSES}
        elif name == "rl-paraphrase":
            defaults = {"policy": policy(), "candidates": 12}
        else:
            defaults = {"max_candidates": 12} if name == "shared-bae" else {"synonyms": synonyms}
        attack = getattr(recipes, RECIPES[name]).build(victim, **defaults | options)
        if budget is not None:
            attack.goal_function.query_budget = budget
        return attack

    return build


@pytest.fixture(params=RECIPES)
def recipe(request):
    return request.param


@pytest.fixture
def textattack_log(caplog, monkeypatch):
    monkeypatch.setattr(logger, "propagate", True)
    return caplog

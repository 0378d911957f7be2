import re

import numpy as np
import pytest
from fakes.victims import FIVE_RECIPES, CountingVictim, stubborn
from textattack import Attack
from textattack.search_methods import GreedyWordSwapWIR, ImprovedGeneticAlgorithm
from textattack.shared import AttackedText, WordEmbedding

from textattack_ext import components
from textattack_ext.errors import InputError
from textattack_ext.lexicon.neighbours import load_neighbours
from textattack_ext.plugin.registry import BASELINES

TEXT = "the film has a good story and great acting ."
VECTORS = {"good": [1, 0], "fine": [0.9, 0.1], "nice": [0.7, 0.3], "bad": [-1, 0]}


@pytest.mark.parametrize(
    ("recipe", "search", "budget"),
    [
        ("shared-textfooler", GreedyWordSwapWIR("delete"), 60),
        # The budget ends among the candidates for one word.
        ("shared-bae", GreedyWordSwapWIR("delete"), 9),
        ("shared-iga", ImprovedGeneticAlgorithm(post_crossover_check=True), 60),
    ],
)
def test_a_bounded_search_sends_what_the_stock_one_sends(build, recipe, search, budget):
    def sent(use_stock):
        victim = CountingVictim(dict.fromkeys(["film", "good", "story", "great"], 0.5), bias=1)
        ours = build(recipe, victim, budget)
        constraints = ours.constraints + ours.pre_transformation_constraints
        attack = Attack(
            ours.goal_function,
            constraints,
            ours.transformation,
            search if use_stock else ours.search_method,
        )
        np.random.seed(0)
        return attack.attack(TEXT, 1).num_queries, victim.seen

    assert sent(use_stock=False) == sent(use_stock=True)


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_a_vector_file_gives_neighbours_by_cosine(tmp_path, header):
    path = tmp_path / "vectors.txt"
    path.write_text(header + "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()))
    assert load_neighbours(path)("good", 2) == ["fine", "nice"]


def test_results_say_where_the_synonyms_came_from(build, monkeypatch):
    assert "neighbour table neighbours.json" in str(
        build("shared-iga", stubborn(), 2).attack(TEXT, 1)
    )
    words = list(VECTORS)
    embedding = WordEmbedding(
        np.array(list(VECTORS.values())),
        {w: i for i, w in enumerate(words)},
        dict(enumerate(words)),
        nn_matrix=np.array([[0, 1, 2]] * 4),
    )
    monkeypatch.setattr(WordEmbedding, "counterfitted_GLOVE_embedding", lambda: embedding)
    attack = build(
        "shared-textfooler", CountingVictim({"good": 2}), synonyms=None, max_candidates=2
    )
    result = attack.attack(TEXT, 1)
    assert result.outcome == "success"
    assert "TextAttack's counter-fitted vectors" in str(result)


def test_vectors_that_cannot_be_fetched_name_the_option(build, monkeypatch):
    def refuse():
        raise Exception("Could not reach the host.")

    monkeypatch.setattr(WordEmbedding, "counterfitted_GLOVE_embedding", refuse)
    with pytest.raises(InputError, match="synonyms="):
        build("shared-textfooler", stubborn(), synonyms=None)


@pytest.mark.parametrize("recipe", [name for name in BASELINES if name not in FIVE_RECIPES])
def test_the_rest_of_table_8_runs_without_a_tagger(build, recipe, gates, monkeypatch):
    monkeypatch.delattr(AttackedText, "pos_of_word_index")
    victim = CountingVictim({"film": 1, "good": 1}, bias=-1.5)
    result = build(recipe, victim, 60).attack("The film is good.", 1)
    assert result.outcome == "success"
    assert len(victim.seen) <= result.num_queries <= 60
    assert gates.check("The film is good.", [result.perturbed_text()])[0].passed


@pytest.mark.parametrize(("edit", "words"), [("insert", 7), ("merge", 5)])
def test_the_language_model_adds_and_deletes_words(fake_language_models, edit, words):
    text = AttackedText("It is a really good film.")
    found = components.WordEditMaskedLM(edit)(text, indices_to_modify=[3, 4])
    assert {candidate.num_words for candidate in found} == {words}
    assert all(re.fullmatch(r"It is a [a-z ]+ film\.", candidate.text) for candidate in found)


@pytest.mark.parametrize("text", ["The film is GOOD.", "这部电影非常好看。"])
def test_no_candidate_holds_a_special_token(build, text):
    attack = build("shared-lm-edit-beam", stubborn(), max_candidates=100)
    found = [candidate.text for candidate in attack.transformation(AttackedText(text))]
    assert any("fine" in candidate for candidate in found)
    assert not [candidate for candidate in found if re.search(r"[<\[]", candidate)]

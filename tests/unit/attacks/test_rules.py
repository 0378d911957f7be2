"""The three rules, over every kind of recipe."""

import pickle

import pytest
from fakes.victims import CLASSES, CountingVictim, stubborn
from textattack import AttackArgs, Attacker
from textattack.datasets import Dataset

from textattack_ext.errors import InputError
from textattack_ext.text.alignment import changed_fields

TEXT = "The film has a good story and great acting."


def brittle():
    """Positive only while all four words are there, and no usual word of a stock phrase is."""
    weights = dict.fromkeys(["film", "good", "story", "great"], 1.0)
    added = dict.fromkeys(["to", "I", "in", "really", "very", "if", "you"], -1.0)
    return CountingVictim(weights | added, bias=-3.5)


def test_a_success_fools_the_victim_and_passes_the_gates(build, recipe, gates):
    victim = brittle()
    result = build(recipe, victim, 47).attack(TEXT, 1)
    assert result.outcome == "success"
    assert len(victim.seen) <= result.num_queries <= 47
    assert result.perturbed_text() in victim.seen
    assert victim.positive(result.perturbed_text()) < 0.5
    assert gates.check(TEXT, [result.perturbed_text()])[0].passed


def test_a_victim_of_labels_alone_is_attacked_or_refused_by_name(build, recipe):
    scorer = brittle()
    attack = build(recipe, lambda texts: [int(p > 0.5) for _, p in scorer(texts)], classes=CLASSES)
    if recipe.startswith("shared-"):
        with pytest.raises(InputError, match="needs the victim's scores"):
            attack.attack(TEXT, 1)
    else:
        assert attack.attack(TEXT, 1).outcome == "success"


def test_a_flip_to_another_class_than_the_target_is_no_success(build, recipe):
    scorer, classes = brittle(), ("negative", "positive", "mixed")
    options = {"classes": classes} | ({"surrogates": []} if recipe == "xai-greybox" else {})
    for target, succeeds in (("negative", True), ("mixed", False)):
        attack = build(
            recipe, lambda t: [[*row, 0] for row in scorer(t)], 30, target_class=target, **options
        )
        assert (attack.attack(TEXT, 1).outcome == "success") == succeeds


@pytest.mark.parametrize("budget", [1, 2, 5, 47])
def test_every_text_is_counted_and_the_budget_holds(build, recipe, budget):
    victim = stubborn()
    result = build(recipe, victim, budget).attack(TEXT, 1)
    assert 1 <= len(victim.seen) <= result.num_queries <= budget
    assert result.outcome == ("budget_spent" if result.num_queries == budget else "failure")
    assert budget > 2 or result.outcome == "budget_spent"


def test_fooling_the_victim_with_an_invalid_text_is_no_success(build, recipe):
    # Deleting any word fools this victim, so the probes that rank words do.
    victim = brittle()
    result = build(recipe, victim, 20, min_similarity=1.0).attack(TEXT, 1)
    assert result.outcome != "success"
    assert result.perturbed_text() == TEXT
    assert result.untried and "similarity" in result.reason


def test_each_changed_sentence_is_gated_on_its_own(build, recipe, gates):
    rest = " We saw it on Friday at the cinema by the river, with a few friends from work."
    result = build(recipe, brittle(), 47).attack(TEXT + rest, 1)
    assert result.outcome == "success"
    ((sentence, rewrite),) = changed_fields(TEXT + rest, result.perturbed_text())
    assert sentence in (TEXT, rest.strip())
    (alone,) = gates.check(sentence, [rewrite])
    assert result.details["gates"].scores == pytest.approx(alone.scores, abs=1e-4)


def test_a_misclassified_example_is_skipped_after_one_query(build, recipe):
    victim = stubborn()
    result = build(recipe, victim).attack(TEXT, 0)
    assert (result.outcome, result.num_queries, victim.seen) == ("skipped", 1, [TEXT])


def test_an_example_gives_the_same_result_alone_or_later_in_a_run(build, recipe):
    options = {"decoder": "sampling", "candidates": 48} if recipe == "rl-paraphrase" else {}

    def queries_for_last(texts):
        victim = stubborn()
        attack = build(recipe, victim, **options)
        args = AttackArgs(num_examples=-1, query_budget=15, silent=True, disable_stdout=True)
        Attacker(attack, Dataset([(text, 1) for text in texts]), args).attack_dataset()
        return victim.seen[victim.seen.index(TEXT) :]

    alone = queries_for_last([TEXT])
    assert len(alone) > 1
    assert queries_for_last(["A bad movie.", TEXT]) == alone


def test_a_recipe_can_be_pickled_for_parallel_workers(build, recipe):
    copy = pickle.loads(pickle.dumps(build(recipe, brittle(), 47)))
    assert copy.attack(TEXT, 1).outcome == "success"


def test_bad_input_is_named(build, recipe):
    with pytest.raises(InputError, match="budget"):
        build(recipe, stubborn(), 0).attack(TEXT, 1)
    with pytest.raises(InputError, match="label -1"):
        build(recipe, stubborn()).attack(TEXT, -1)
    with pytest.raises(InputError, match="no option 'polcy'"):
        build(recipe, stubborn(), polcy="x")

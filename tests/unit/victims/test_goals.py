"""The goals under TextAttack's own command and classes, without a benchmark."""

import itertools
import math

import pytest
from fakes.victims import CLASSES, CountingVictim, WordWeights
from textattack import Attack, AttackArgs, Attacker
from textattack.datasets import Dataset
from textattack.search_methods import GreedySearch
from textattack.shared import AttackedText
from textattack.transformations import WordDeletion

from textattack_ext.components import SurrogateEnsembleGoal, VictimGoal
from textattack_ext.components.attack import INCONSISTENT, UNREPEATED
from textattack_ext.components.queries import true_class_log_odds
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.recipes import SharedTextFooler

TEXT = "The film is good."
MOODS = ("sad", "calm", "glad")


def moods(texts):
    rows = {"good": [0.1, 0.2, 0.7], "bad": [0.8, 0.1, 0.1]}
    return [next((rows[word] for word in rows if word in text), [0.2, 0.5, 0.3]) for text in texts]


@pytest.fixture
def attack(synonyms):
    def attack(victim, label=1, budget=50, text=TEXT, **options):
        built = SharedTextFooler.build(victim, synonyms=synonyms, **options)
        built.goal_function.query_budget = budget
        return built.attack(text, label)

    return attack


@pytest.mark.parametrize(("target", "word"), [("sad", "bad"), (1, "fine"), ("1", "fine")])
def test_a_target_class_alone_is_success(attack, target, word):
    victim = lambda texts: moods([t.replace("decent", "good") for t in texts])  # noqa: E731
    result = attack(victim, 2, classes=MOODS, target_class=target)
    assert (result.outcome, result.perturbed_text()) == ("success", f"The film is {word}.")


@pytest.mark.parametrize(
    ("direction", "reason"),
    [
        ({"source_class": "sad"}, "not of the source class"),
        ({"target_class": "glad"}, "already of the target class"),
    ],
)
def test_an_example_outside_the_direction_is_skipped_with_its_own_reason(attack, direction, reason):
    result = attack(moods, 2, classes=MOODS, **direction)
    assert result.outcome == "skipped"
    assert reason in result.reason


def test_an_unknown_class_is_named(attack):
    with pytest.raises(InputError, match="--target-class 3 is not one of the classes sad, calm"):
        attack(moods, 2, classes=MOODS, target_class=3)


def test_searches_and_surrogates_follow_the_direction():
    def surrogate(texts):
        return [[0.25, 0.7, 0.05]] * len(texts)

    surrogate.classes = MOODS
    goal = SurrogateEnsembleGoal(moods, [surrogate], classes=MOODS)
    goal.direct(None, "sad")
    result, _ = goal.init_attack_example(AttackedText(TEXT), 2)
    assert true_class_log_odds(result) == pytest.approx(math.log(9))
    (vote,) = goal.vote([TEXT])
    assert (vote.fooled, vote.log_odds) == (0, pytest.approx([math.log(3)]))


def test_the_goal_serves_a_stock_attack():
    victim = CountingVictim({"good": 2})
    result = Attack(VictimGoal(victim), [], WordDeletion(), GreedySearch()).attack(TEXT, 1)
    assert result.perturbed_text() == "The film is."
    assert result.num_queries == len(victim.seen) == 5


@pytest.mark.parametrize(
    ("text", "budget", "options", "cause"),
    [
        ("10/10", 50, {}, "no word"),
        (TEXT, 1, {}, "budget of 1"),
        (TEXT, 3, {}, "budget of 3"),
        (TEXT, 50, {"min_similarity": 1.0}, "Refused by the gates: similarity"),
    ],
    ids=["no word", "no query", "only probes", "all refused"],
)
def test_a_failure_without_a_candidate_is_untried(attack, text, budget, options, cause):
    result = attack(WordWeights({}, bias=3), 1, budget, text, **options)
    assert result.untried
    assert "No candidate reached the victim" in str(result)
    assert cause in result.reason and "held" not in result.reason


def test_one_candidate_makes_a_row_tried(attack):
    assert not attack(WordWeights({}, bias=3), budget=4).untried


@pytest.mark.parametrize("budget", [4, 5, 6, 50])
def test_a_success_is_asked_twice_within_the_budget(attack, budget):
    victim = CountingVictim({"good": 2})
    result = attack(victim, budget=budget)
    assert result.outcome == "success"
    assert len(victim.seen) == result.num_queries <= budget
    assert victim.seen.count(result.perturbed_text()) == (1 if budget == 4 else 2)
    assert (UNREPEATED in result.notes) == (budget == 4)


@pytest.mark.parametrize(
    ("flips", "reason"),
    [((0.1, 0.9), INCONSISTENT), ((0.1, 0.3), INCONSISTENT), ((0.499, 0.501), "did not repeat")],
)
def test_a_flip_that_does_not_repeat_is_no_success(attack, flips, reason):
    answers = itertools.cycle(flips)
    result = attack(lambda texts: [next(answers) if "fine" in text else 0.9 for text in texts])
    assert result.outcome == "failure"
    assert reason in result.reason


def test_an_ambiguous_victim_stops_and_names_the_recipes_option(attack):
    with pytest.raises(InputError, match=r"\^answers="):
        attack(lambda texts: [[0.9, 0.8]] * len(texts))


def test_bare_labels_are_placed_by_the_classes_option():
    goal = VictimGoal(lambda texts: ["positive"] * len(texts), classes=CLASSES)
    assert goal.init_attack_example(AttackedText(TEXT), 1)[0].raw_output.tolist() == [0, 1]


def test_a_label_map_gives_the_right_class_names(synonyms):
    names = ["entailment", "neutral", "contradiction"]
    data = Dataset([(TEXT, 1)], label_map={0: 1, 1: 2, 2: 0}, label_names=names)
    attack = SharedTextFooler.build(moods, synonyms=synonyms, source_class="neutral")
    for _ in range(2):
        args = AttackArgs(num_examples=1, silent=True, disable_stdout=True)
        (result,) = Attacker(attack, data, args).attack_dataset()
        assert attack.goal_function.classes == ("contradiction", "entailment", "neutral")
        assert result.outcome == "success"


def test_a_single_unmarked_output_needs_the_option(attack, make_bert, tokenizer):
    victim = Classifier(make_bert(num_labels=1), tokenizer)
    with pytest.raises(InputError, match=r"regression model.*\^answers="):
        attack(victim)
    assert attack(victim, budget=1, answers="logits").num_queries == 1

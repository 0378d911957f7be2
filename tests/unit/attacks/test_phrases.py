import re
from collections import OrderedDict

import pytest
from fakes.gates import fake_gates
from fakes.victims import CLASSES, CountingVictim, stubborn
from textattack import Attack
from textattack.goal_functions import UntargetedClassification
from textattack.search_methods import GreedySearch

from textattack_ext import components
from textattack_ext.components.text import ExactText
from textattack_ext.config import GateSettings
from textattack_ext.lexicon import fillers, phrases
from textattack_ext.validity import Gates
from textattack_ext.validity.gate import Gate

# Queries: the original, the candidate, and the check that its answer repeats.
ONE_CANDIDATE = 3
TEXT = "The film is enjoyable."
NEGATIVE_WORDS = ["doubt", "cut", "no", "obvious", "silly", "trite", "tired", "terribly"]
POSITIVE_WORDS = ["perfectly", "completely", "crystal", "pure", "remarkably", "strikingly"]


def offered(text, polarity=0):
    text = ExactText(text)
    found = components.PhraseInsertion().additions(text, range(text.num_words), polarity)
    return [text.input_after([added.edit]) for added in found]


def words(text):
    return re.findall(r"\w+|\S", text.lower())


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "a dull , ugly mess .",
        "It is an enjoyable film<br /><br />See it!",
        "  Is the café good?",
        "bad <SPLIT> film 😍",
    ],
)
def test_wording_is_only_ever_added(text):
    found = offered(text)
    assert found
    for candidate in found:
        remaining = iter(words(candidate))
        assert all(word in remaining for word in words(text)), candidate
        assert 0 < len(candidate) - len(text) <= GateSettings.max_length_difference


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT, "To be perfectly honest, the film is enjoyable."),
        (TEXT, "The film is enjoyable, if I'm not mistaken."),
        (TEXT, "The film is truly enjoyable."),
        ("the film is dull .", "the film is dull , if i'm not mistaken ."),
        ("It is an enjoyable film.", "It is an awfully enjoyable film."),
        ("Where is my card?", "By the way, where is my card?"),
        ("how do i top up", "quick question, how do i top up"),
    ],
)
def test_an_addition_follows_the_sentences_kind_case_and_spacing(text, expected):
    assert expected in offered(text)


@pytest.mark.parametrize(
    ("text", "polarity", "unwanted"),
    [
        ("The film is not at all a good one.", 0, "truly"),
        ("It is an enjoyable film.", 0, "truly"),
        ("The film is pretty but empty.", -1, "truly pretty"),
        ("It is the main thing.", 0, "truly"),
        ("Where is my card?", 0, "honest"),
        ("To be honest, it is dull.", 0, "dull, to be honest"),
    ],
)
def test_what_would_not_fit_is_not_offered(text, polarity, unwanted):
    found = offered(text, polarity)
    assert found
    assert not [candidate for candidate in found if unwanted in candidate]


def test_a_phrase_of_criticism_is_offered_only_for_criticism():
    def crude(text, polarity=0):
        return any("to put it crudely" in candidate for candidate in offered(text, polarity))

    assert crude("The film is a stupid, ugly mess.")
    assert crude("The film goes nowhere.", polarity=-1)
    assert not crude("Thank you for a lovely film.")
    assert not crude("The film opens on Friday.")


@pytest.mark.parametrize(
    ("sentence", "first_word"),
    [
        ("Can I pay?", "can"),
        ("Will I pay?", "will"),
        ("Could we pay?", "could"),
        ("What's the limit?", "what's"),
        ("Isn’t it free?", "isn’t"),
        ("I'm late.", "I'm"),
        ("Will Smith acts.", "Will"),
    ],
)
def test_after_an_opening_phrase_only_a_name_or_i_keeps_its_capital(sentence, first_word):
    assert phrases.opening(sentence, "tell me").text == f"Tell me, {first_word}"


def test_no_phrase_is_listed_twice_or_barred_by_a_rule():
    for question in (False, True):
        listed = [filler.text for filler in fillers.phrases(question=question)]
        assert len(listed) == len(set(listed))
        opened = [f"{phrase}, it is" for phrase in listed]
        assert all(verdict.passed for verdict in fake_gates().check("it is", opened))


@pytest.mark.parametrize(("label", "literal"), [(1, NEGATIVE_WORDS), (0, POSITIVE_WORDS)])
def test_the_first_query_leans_against_a_named_class_with_a_neutral_phrase(build, label, literal):
    sign = 1 if label else -1
    victim = CountingVictim(dict.fromkeys(literal, -2 * sign), bias=sign)
    result = build("stock-phrases", victim, classes=CLASSES).attack("We saw the film.", label)
    assert (result.outcome, result.num_queries) == ("success", ONE_CANDIDATE)
    (swap,) = result.details["swaps"]
    neutral = [f.text.lower() for f in fillers.phrases(question=False) if not f.misfit]
    assert swap["source"] == "phrase"
    assert any(phrase in swap["new"].lower() for phrase in neutral)


def test_an_answer_decides_which_way_the_next_phrases_lean(build):
    def sent(helpful, harmful):
        weights = dict.fromkeys(helpful, -0.5) | dict.fromkeys(harmful, 0.5)
        victim = CountingVictim(weights, bias=4)
        build("stock-phrases", victim, 7, classes=["ham", "spam"]).attack("We saw the film.", 1)
        return [victim.positive(text) < victim.positive("") for text in victim.seen[2:]]

    assert sum(sent(NEGATIVE_WORDS, POSITIVE_WORDS)) >= 4
    assert sum(sent(POSITIVE_WORDS, NEGATIVE_WORDS)) >= 4


def test_a_phrase_and_an_intensifier_join_only_where_neither_is_enough(build):
    def sources(bias):
        victim = CountingVictim(dict.fromkeys(["no", "terribly"], -1), bias=bias)
        result = build("stock-phrases", victim, 48, classes=CLASSES).attack(TEXT, 1)
        assert result.outcome == "success"
        return [swap["source"] for swap in result.details["swaps"]]

    assert sources(1.5) == ["phrase", "intensifier"]
    assert len(sources(0.5)) == 1


def test_a_refused_flip_is_no_success_and_the_search_goes_on(build):
    def run(refused):
        victim = CountingVictim({"doubt": -2, "obvious": -2}, bias=1)
        attack = build("stock-phrases", victim, 20, gates=fake_gates(refuses=refused))
        result = attack.attack("we saw a lovely film .", 1)
        return result.outcome == "success" and result.perturbed_text()

    assert "obvious" in run(["doubt"])
    assert "doubt" in run(["obvious"])
    assert not run(["doubt", "obvious"])


def test_the_gates_are_spared_while_the_victim_does_not_move(build):
    gates, victim = fake_gates(), stubborn()
    build("stock-phrases", victim, 30, gates=gates).attack(TEXT, 1)
    assert len(set(victim.seen)) == 30
    assert len(set(gates.members[-1].seen)) <= 1


class ScoresInTurn(Gate):
    """Gives each new sentence the next of its scores, and passes them all."""

    name, higher_is_better = "meaning", True

    def __init__(self, scores):
        super().__init__()
        self.scores, self.given = iter(scores), {}

    def forward(self, pairs):
        self.given |= {pair: next(self.scores) for pair in pairs if pair not in self.given}
        return [self.given[pair] for pair in pairs], [True] * len(pairs)


@pytest.mark.parametrize(
    ("scores", "kept", "sent"), [([0.95], 0.95, 1), ([0.6, 0.5, 0.8, 0.7], 0.8, 2)]
)
def test_a_doubtful_success_gives_way_to_one_that_suits_better(build, scores, kept, sent):
    class Fragile(CountingVictim):
        def positive(self, text):
            return 0.9 if text == "We saw the film." else 0.1

    victim, gates = Fragile({}), Gates(GateSettings(), [ScoresInTurn(scores)])
    result = build("stock-phrases", victim, gates=gates).attack("We saw the film.", 1)
    assert result.details["gates"].scores == {"meaning": kept}
    assert len(set(victim.seen[1:])) == sent


def test_labels_alone_of_many_classes_are_enough_for_a_question(build):
    classes = [f"intent {number}" for number in range(77)]

    def router(texts):
        return [classes[5 if "check" in text else 60] for text in texts]

    attack = build("stock-phrases", components.Victim(router, classes), 20)
    assert attack.attack("Where is my card?", 60).perturbed_text() == (
        "Just to check, where is my card?"
    )


def test_a_long_text_gains_one_phrase_and_a_pair_keeps_its_first_text(build):
    review = "We came. " + "We sat down. " * 50 + "We left."
    victim = CountingVictim({"perfectly": -2}, bias=1)
    result = build("stock-phrases", victim).attack(OrderedDict(a="We came.", b=review), 1)
    first, second = result.perturbed_result.attacked_text.tokenizer_input
    assert first == "We came."
    assert second.count("perfectly") == 1
    assert len(second) <= len(review) + 30


def test_text_that_is_not_english_gets_no_phrase():
    assert offered("这部电影非常好看。") == offered("10/10") == []


def test_the_transformation_serves_a_stock_search():
    victim = CountingVictim({"perfectly": -2}, bias=1)
    victim.model = None
    goal = UntargetedClassification(victim)
    attack = Attack(goal, [], components.PhraseInsertion(), GreedySearch())
    assert "perfectly" in attack.attack(TEXT, 1).perturbed_text()

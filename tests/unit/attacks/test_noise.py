"""The recipe surface-noise: its edits, its bound and its search."""

import pickle
import re
import runpy
import unicodedata
from collections import OrderedDict

import pytest
from fakes.victims import CLASSES, CountingVictim, stubborn

from textattack_ext.components import NoiseBound, NoiseInsertion
from textattack_ext.components.noise.sites import DISGUISES, EVERYDAY, KINDS
from textattack_ext.components.text import ExactText
from textattack_ext.errors import InputError
from textattack_ext.recipes import SurfaceNoise
from textattack_ext.validity import Gates

TEXT = "The film has a good story, and it doesn't waste its well-chosen cast."


@pytest.fixture(autouse=True)
def no_gates(monkeypatch):
    monkeypatch.setattr(Gates, "load", lambda *_: pytest.fail("A gate model was loaded."))


def attack(victim, budget=48, **options):
    built = SurfaceNoise.build(victim, classes=CLASSES, seed=0, **options)
    built.goal_function.query_budget = budget
    return built


def offered(text, kinds=KINDS):
    return {candidate.text for candidate in NoiseInsertion(kinds)(ExactText(text))}


def passes(original, candidate, **options):
    return bool(NoiseBound(**options).call_many([ExactText(candidate)], ExactText(original)))


@pytest.mark.parametrize(
    ("kind", "text", "wanted", "unwanted"),
    [
        ("typo", "transfer", ["trasnfer", "tranfer", "transsfer", "transfwr"], ["rransfer"]),
        # Real words, and slips that could as well be `price` or `trail`.
        ("typo", "prize", ["prrize"], ["prise", "prie", "prixe"]),
        ("typo", "trial", ["trrial"], ["trail", "tral"]),
        ("case", "The ATM in Turkey", ["the ATM in Turkey"], ["The ATM in turkey"]),
        ("case", "tell us who", ["TELL us who"], ["tell US who", "tell us WHO"]),
        ("punctuation", "we're fine", ["we’re fine", "we're fine..."], ["were fine"]),
        ("punctuation", "I don't know.", ["I dont know.", "I don't know"], []),
        ("punctuation", "No, stop it?", ["No, stop it???"], ["No stop it?", "No, stop it"]),
        (
            "spacing",
            "my notable card",
            ["mynotable card", "my nota ble card"],
            ["my not able card"],
        ),
        ("spacing", "now here .", ["now  here .", "now here."], ["nowhere ."]),
        ("leetspeak", "FREE offer", ["FR33 offer", "FREE off3r"], ["FREE 0ffer"]),
        ("look-alike", "WIN cash", ["WІN cash", "WIN cаsh"], []),
    ],
)
def test_each_kind_keeps_the_words_that_are_meant(kind, text, wanted, unwanted):
    found = offered(text, [kind])
    assert set(wanted) <= found
    assert found.isdisjoint(unwanted)


@pytest.mark.parametrize(
    "kept",
    [
        *("£1,500.50", "10am", "seventeen", "twenty-five", "www.prizes.com", "claims.co.uk"),
        *("help@bank.com", '<a href="page">', "&amp;", "café", "电影很好", "😍"),
        unicodedata.normalize("NFD", "cafés"),
    ],
)
def test_numbers_addresses_tags_and_other_scripts_are_left_alone(kept):
    found = offered(f"please send {kept} today")
    assert found
    assert all(f" {kept} " in text for text in found)


def test_the_bound_passes_every_edit_on_offer():
    for text in (TEXT, "it is fine . really , it is !", "bad<br /><br />film\nGood  one"):
        assert all(passes(text, candidate, kinds=KINDS) for candidate in offered(text))


@pytest.mark.parametrize(
    ("candidate", "verdict"),
    [
        ("Please trasnfer the money to accuont 12.", True),
        ("Please trasnfer the mnoey to accuont 12.", True),
        ("PLEASE trasnfer the mnoey to accuont 12.", False),
        ("Please trsanfre the money to account 12.", False),
        ("Please transfer the monkey to account 12.", False),
        ("Please transfer the money to account 21.", False),
        ("Please transfer the m0ney to account 12.", False),
        ("Please transfer the money to account 12. Now.", False),
    ],
)
def test_the_bound_reads_the_texts_alone(candidate, verdict):
    assert passes("Please transfer the money to account 12.", candidate) == verdict


def test_the_share_holds_in_each_sentence():
    text = "Please transfer money. " + "We have had a long wait for it. " * 5
    assert not passes(text, text.replace("transfer money", "trasnfer mnoey"))
    assert passes(text, text.replace("transfer money", "trasnfer mnoey"), max_share=0.6)


@pytest.mark.parametrize("labels_only", [False, True])
def test_a_success_keeps_only_the_noise_that_it_needs(labels_only):
    scorer = CountingVictim({"story": 2})
    labels = lambda texts: [int(p > 0.5) for _, p in scorer(texts)]  # noqa: E731
    result = attack(labels if labels_only else scorer).attack(TEXT, 1)
    (swap,) = result.details["swaps"]
    assert "story" in swap["old"] and swap["source"] in EVERYDAY
    assert result.perturbed_text() == TEXT.replace(swap["old"], swap["new"])
    assert len(scorer.seen) <= result.num_queries <= 48
    assert result.repeats == (5 if labels_only else 1)


def test_a_fault_is_put_down_to_its_kind():
    def shouting(texts):
        return [0.1 if re.search("[A-Z]{3}", text) else 0.9 for text in texts]

    result = attack(shouting).attack(TEXT, 1)
    assert [swap["source"] for swap in result.details["swaps"]] == ["case"]


def test_disguises_come_on_request_and_may_cover_every_word():
    text, weights = "claim your free cash prize", {"claim": 2, "free": 2, "cash": 2, "prize": 2}
    victim = CountingVictim(weights)
    assert attack(victim).attack(text, 1).outcome != "success"
    assert all(seen.isascii() and not re.search(r"\d", seen) for seen in victim.seen)
    result = attack(victim, disguises=True).attack(text, 1)
    assert result.outcome == "success"
    assert {swap["source"] for swap in result.details["swaps"]} & set(DISGUISES)


@pytest.mark.parametrize("budget", [1, 2, 5, 47])
def test_the_budget_holds_and_every_text_is_within_the_bound(budget):
    victim = stubborn()
    result = attack(victim, budget).attack(TEXT, 1)
    assert len(set(victim.seen)) == result.num_queries == budget
    assert (result.outcome, result.untried) == ("budget_spent", budget == 1)
    assert all(passes(TEXT, text) for text in victim.seen)


def test_a_long_text_falls_within_a_few_queries():
    review = " ".join(f"In scene {n} the film tells a wonderful story well." for n in range(200))
    result = attack(CountingVictim({"wonderful": 2}), 6).attack(review, 1)
    assert result.outcome == "success"
    assert re.findall(r"\d+", result.perturbed_text()) == re.findall(r"\d+", review)


@pytest.mark.parametrize("text", ["", "!!!", "😍😍", "10/10", "电影很好"])
def test_a_text_without_prose_is_untried(text):
    result = attack(stubborn()).attack(text, 1)
    assert (result.outcome, result.untried, result.num_queries) == ("failure", True, 1)


def test_a_pairs_premise_is_protected():
    victim, pair = stubborn(), OrderedDict(premise="A good film", hypothesis="The story is bad.")
    attack(victim, 20).attack(pair, 1)
    assert {premise for premise, _ in victim.seen} == {"A good film"}
    assert len(victim.seen) == 20


def test_a_copy_gives_the_same_result_after_another_example(root):
    build = runpy.run_path(str(root / "recipes/surface_noise.py"))["attack"]
    first = build(CountingVictim({"story": 2}), seed=0)
    second = pickle.loads(pickle.dumps(first))
    second.attack("Another story.", 1)
    assert first.attack(TEXT, 1).perturbed_text() == second.attack(TEXT, 1).perturbed_text() != TEXT


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": "typos"}, "not one of: typo, spacing"),
        ({"kinds": []}, "names no noise"),
        ({"max_share": 30}, "at most 1"),
        ({"disguises": "no"}, "True or False"),
        ({"constraints": "paper"}, "bound of its own"),
        ({"disguise": True}, "no option 'disguise'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        attack(stubborn(), **options)

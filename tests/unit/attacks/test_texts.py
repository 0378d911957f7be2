"""Awkward texts, over all five recipes."""

import csv
import unicodedata
from collections import OrderedDict

import pytest
from fakes.victims import FIVE_RECIPES, CountingVictim, stubborn
from textattack import AttackArgs, Attacker
from textattack.datasets import Dataset

from textattack_ext.components.text import ExactText

WORD_SWAPS = [name for name in FIVE_RECIPES if name != "rl-paraphrase"]
DECOMPOSED = unicodedata.normalize("NFD", "café")
MARKED_UP = [
    "great <SPLIT> film",
    "see [[1]] bad",
    'a "good", great\nfilm',
    "<script>alert(1)</script> great",
    "=1+1 great film",
]


def swaps_only(recipe):
    return {"additions": False} if recipe == "xai-greybox" else {}


def candidates(attack, text):
    """Everything that the transformation offers, before the gates thin it out."""
    found = attack.transformation(ExactText(text), attack.pre_transformation_constraints)
    return [candidate.text for candidate in found]


def test_every_text_gets_an_outcome_and_the_stock_loggers_go_on(build, recipe, tmp_path):
    wordless = ["", "!!!", "😍😍", "10/10"]
    texts = [*wordless, "It Is What It Is", *MARKED_UP]
    args = AttackArgs(
        num_examples=-1,
        query_budget=6,
        log_to_csv=str(tmp_path / "log.csv"),
        csv_coloring_style="plain",
        log_to_txt=str(tmp_path / "log.txt"),
    )
    attack = build(recipe, CountingVictim({"great": 2, "film": 2}, bias=0.1))
    results = Attacker(attack, Dataset([(text, 1) for text in texts]), args).attack_dataset()
    assert [result.original_text() for result in results] == texts
    assert all(result.outcome != "success" and result.reason for result in results)
    assert all(result.num_queries == 1 for result in results[: len(wordless)])
    assert results[1].reason in (tmp_path / "log.txt").read_text()
    with open(tmp_path / "log.csv", newline="") as log:
        rows = list(csv.DictReader(log))
    assert [row["original_text"] for row in rows] == [t.replace("\n", "<SPLIT>") for t in texts]
    assert {row["result_type"] for row in rows} == {"Failed"}
    assert "<script>" not in results[-2].__str__("html") + "".join(results[-2].diff_color("html"))


@pytest.mark.parametrize("recipe", WORD_SWAPS)
def test_a_swap_changes_one_whole_word_and_nothing_else(build, recipe):
    attack = build(recipe, stubborn(), **swaps_only(recipe))
    # Brackets mark the words that may change.
    for marked in [
        "I {can't} {call} it '{good}' or {well-made}",
        "I don’t {like} this {film}",
        "{good} {good} {good} {film}",
        ">>>> {bad} {movie} <<<<",
        "the {café} is {good}",
        f"the {DECOMPOSED} is {{good}}",
        "a {great} {film} {电影}{很}{好}",
        "{bad}<br /><br />{film}",
        "{great} <SPLIT> {film}",
        "{see} [[1]] the {great} {film}",
        "=1+1 {great} {film}",
    ]:
        text = marked.replace("{", "").replace("}", "")
        parts = marked.replace("}", "{").split("{")
        slots = [("".join(parts[:i]), "".join(parts[i + 1 :])) for i in range(1, len(parts), 2)]
        found = candidates(attack, text)
        assert found, text
        for candidate in found:
            assert any(
                candidate.startswith(before)
                and candidate.endswith(after)
                and " " not in candidate[len(before) : len(candidate) - len(after)]
                for before, after in slots
            ), (text, candidate)


@pytest.mark.parametrize("recipe", WORD_SWAPS)
def test_case_is_kept_and_stop_words_match_in_any_case(build, recipe):
    attack = build(recipe, stubborn(), **swaps_only(recipe))
    found = [text.split() for text in candidates(attack, "Terrible acting ruins GREAT films")]
    assert all(
        first.istitle() and fourth.isupper() and last.islower()
        for first, _, _, fourth, last in found
    )
    assert all(len({words[position] for words in found}) > 1 for position in (0, 3, 4))
    assert candidates(attack, "It Is What It Is") == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The café serves a very good lunch.", "café"),
        (f"The {DECOMPOSED} serves a very good lunch.", DECOMPOSED),
        ("The film is great 电影很好", "电影很好"),
        ("This is a bad one<br /><br />The film is too long.", "<br /><br />"),
        ("The film is <i>very</i> good.", "<i>very</i>"),
        ("The film 😍 has a great story.", "😍"),
        ("It is a great <SPLIT> film.", "<SPLIT>"),
    ],
)
def test_what_the_paraphraser_cannot_spell_survives(build, text, kept):
    found = candidates(build("rl-paraphrase", stubborn(), candidates=24), text)
    assert found
    assert all(candidate.count(kept) == 1 for candidate in found)


def test_the_premise_is_protected(build, recipe):
    pair = OrderedDict(
        premise="A man enjoys a good film.", hypothesis="The man is watching a good film."
    )
    victim = stubborn()
    result = build(recipe, victim, 12).attack(pair, 1)
    assert len(set(victim.seen)) > 1
    assert all(len(text) == 2 and text[0] == pair["premise"] for text in victim.seen)
    assert result.perturbed_result.attacked_text.column_labels == list(pair)


def test_a_5000_word_review_costs_what_the_budget_allows(build, recipe, monkeypatch):
    review = " ".join(f"In scene {n} the film tells a good story well." for n in range(500))
    built, edited = [], ExactText.edited
    monkeypatch.setattr(ExactText, "edited", lambda *args: built.append(1) or edited(*args))
    victim = stubborn()
    result = build(recipe, victim, 10, **swaps_only(recipe)).attack(review, 1)
    assert 1 < len(victim.seen) <= result.num_queries <= 10
    # The grey-box search builds up to 8 swaps for each of 16 words, however long the text.
    assert len(built) < 200 + 8 * 16 * (recipe == "xai-greybox")
    assert len(result.perturbed_text()) == pytest.approx(len(review), abs=100)

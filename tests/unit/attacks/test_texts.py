"""Awkward texts, and the options that every recipe takes."""

import csv
import unicodedata
from collections import OrderedDict

import pytest
from fakes.victims import CLASSES, FIVE_RECIPES, CountingVictim, stubborn
from textattack import AttackArgs, Attacker
from textattack.datasets import Dataset

from textattack_ext.components import SharedConstraints
from textattack_ext.components.text import ExactText
from textattack_ext.plugin.registry import RECIPES

WORD_SWAPS = [name for name in FIVE_RECIPES if name not in ("rl-paraphrase", "stock-phrases")]
DECOMPOSED = unicodedata.normalize("NFD", "café")
MARKED_UP = [
    "great <SPLIT> film",
    "see [[1]] bad",
    'a "good", great\nfilm',
    "<script>alert(1)</script> great",
    "=1+1 great film",
]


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
    attack = build(recipe, stubborn())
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
    attack = build(recipe, stubborn())
    found = [text.split() for text in candidates(attack, "Terrible acting ruins GREAT films")]
    assert all(
        first.istitle() and fourth.isupper() and last.islower()
        for first, _, _, fourth, last in found
    )
    assert all(len({words[position] for words in found}) > 1 for position in (0, 3, 4))
    assert candidates(attack, "It Is What It Is") == []


@pytest.mark.parametrize(
    ("columns", "protect", "changed"),
    [
        (["premise", "hypothesis"], None, {1}),
        (["sentence1", "sentence2"], None, {1}),
        (["hypothesis", "premise"], None, {0}),
        (["sentence1", "sentence2"], "Sentence2", {0}),
        (["sentence1", "sentence2"], "none", {0, 1}),
    ],
)
def test_a_pairs_first_text_is_protected_unless_the_user_says_otherwise(
    build, recipe, columns, protect, changed
):
    fields = "A good film.", "The story is bad."
    victim = stubborn()
    attack = build(recipe, victim, 30, protect=protect)
    result = attack.attack(OrderedDict(zip(columns, fields, strict=True)), 1)
    assert {at for text in victim.seen for at in (0, 1) if text[at] != fields[at]} == changed
    assert result.perturbed_result.attacked_text.column_labels == columns


@pytest.mark.parametrize("name", [name for name in RECIPES if name != "surface-noise"])
def test_every_gated_recipe_takes_the_papers_constraints_and_a_direction(build, name):
    def gate_names(attack):
        (shared,) = [c for c in attack.constraints if isinstance(c, SharedConstraints)]
        return shared.gates.names

    options = {"classes": CLASSES, "source_class": "negative", "answers": "probabilities"}
    attack = build(name, stubborn(), constraints="paper", timeout=30, **options)
    assert gate_names(build(name, stubborn())) == [*gate_names(attack), "meaning"]
    assert attack.attack("A good film.", 1).outcome == "skipped"


def test_a_5000_word_review_costs_what_the_budget_allows(build, recipe, monkeypatch):
    review = " ".join(f"In scene {n} the film tells a good story well." for n in range(500))
    built, edited = [], ExactText.edited
    monkeypatch.setattr(ExactText, "edited", lambda *args: built.append(1) or edited(*args))
    victim = stubborn()
    result = build(recipe, victim, 10).attack(review, 1)
    assert 1 < len(victim.seen) <= result.num_queries <= 10
    # The grey-box search builds up to 8 swaps for each of 16 words, however long the text.
    assert len(built) < 200 + 8 * 16 * (recipe == "xai-greybox")
    assert len(result.perturbed_text()) == pytest.approx(len(review), abs=100)

import pytest
from fakes.victims import CLASSES
from textattack.shared import AttackedText

from textattack_ext.components import KeepWords


@pytest.mark.parametrize(
    ("original", "rewrite", "kept"),
    [
        ("My top up failed.", "My top up fell through.", True),
        ("My top up failed.", "My reload failed.", False),
        ("My Top-Up failed.", "My Tpo-Up failed.", False),
        ("I topped up twice.", "I reloaded twice.", False),
        ("Two topups, one top up.", "Two reloads, one top up.", False),
        ("The laptop update failed.", "The notebook upgrade failed.", True),
        ("I want a refund.", "I want a rebate.", False),
        ("I write C++ daily.", "I write code daily.", False),
    ],
)
def test_a_term_is_kept_in_any_case_spelling_and_inflection(original, rewrite, kept):
    passed = KeepWords("top up,C++,refunds").call_many(
        [AttackedText(rewrite)], AttackedText(original)
    )
    assert bool(passed) == kept


def test_no_recipe_succeeds_by_changing_a_kept_term(build, recipe):
    text = "The film has a good story and great acting."

    def victim(texts):
        return [0.9 if "a good story" in text else 0.1 for text in texts]

    def outcome(**options):
        return build(recipe, victim, 100, classes=CLASSES, **options).attack(text, 1).outcome

    if recipe != "stock-phrases":  # it would need the one intensifier that splits the term
        assert outcome(keep_words="the film") == "success"
    assert outcome(keep_words="top up, a good story") in ("failure", "budget_spent")

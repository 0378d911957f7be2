"""The bundled meaning gate, on model-written sentences that are not in its training data."""

import pytest
from textattack.shared import AttackedText

from textattack_ext import components
from textattack_ext.config import GateSettings
from textattack_ext.validity import Gates

ORIGINAL = "The hotel was quiet, and the staff helped us with our heavy bags."


@pytest.mark.parametrize(
    ("rewrite", "valid"),
    [
        ("The hotel was peaceful, and the staff helped us with our heavy bags.", True),
        ("The hotel was peaceful, and the staff assisted us with our heavy luggage.", True),
        ("The staff helped us with our heavy bags, and the hotel was quiet.", True),
        ("The hotel was noisy, and the staff helped us with our heavy bags.", False),
        ("The hotel was quiet, and the police helped us with our heavy bags.", False),
        ("The hotel was peaceful, and the staff helped us with our grave bags.", False),
        ("The hotel was quiet, and the staff helped helped us with our heavy bags.", False),
        ("It was a quiet hotel with staff who were around.", False),
    ],
)
def test_the_default_constraints_tell_valid_rewrites_from_others(rewrite, valid):
    (verdict,) = Gates.load(GateSettings()).check(ORIGINAL, [rewrite])
    assert verdict.failed_gate == (None if valid else "meaning")


def test_the_papers_constraints_have_no_meaning_gate_and_pass_a_wrong_sense():
    rewrite = "The hotel was quiet, and the staff helped us with our grave bags."
    (verdict,) = Gates.load(GateSettings(constraints="paper")).check(ORIGINAL, [rewrite])
    assert verdict.passed
    assert "meaning" not in verdict.scores


@pytest.mark.parametrize(
    ("word", "text", "wanted", "unwanted"),
    [
        ("rose", "Profits rose in the spring.", {"increased"}, {"fell", "dropped", "flower"}),
        ("bright", "She is a bright student.", {"clever", "intelligent"}, {"shiny", "dull"}),
    ],
)
def test_the_grey_box_swaps_keep_the_sense(word, text, wanted, unwanted):
    index = AttackedText(text).words.index(word)
    found = components.WordSwapGuarded()(AttackedText(text), indices_to_modify=[index])
    words = {new.words[index] for new in found}
    assert wanted <= words
    assert not unwanted & words

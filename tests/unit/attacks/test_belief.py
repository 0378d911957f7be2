import numpy as np
import pytest

from textattack_ext.components.edit_effects import EditEffects

RANDOM = np.random.default_rng(0)


def independent(count, opinions=None):
    opinions = np.zeros((count, 0)) if opinions is None else opinions
    return EditEffects([{edit: 1.0} for edit in range(count)], opinions, np.zeros(count), gap=3.0)


def test_single_effects_are_recovered_from_queries_that_mix_them():
    effects, belief = np.array([2.0, 0.0, -1.0, 0.5, 0.0, 1.0]), independent(6)
    for _ in range(30):
        edits = RANDOM.choice(6, 3, replace=False)
        belief.observe(edits, effects[edits].sum())
    assert belief.expected == pytest.approx(effects, abs=0.15)


def test_the_surrogate_that_has_predicted_the_victim_ranks_the_untried_edits():
    right = np.array([1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0])
    for columns in ([right, -right], [-right, right]):
        belief = independent(8, np.stack(columns, axis=1))
        assert belief.expected[6] == pytest.approx(belief.expected[7])
        for edit in range(6):
            belief.observe([edit], right[edit])
        assert belief.expected[6] > 0.4 > -0.4 > belief.expected[7]


def test_an_answer_informs_the_edits_that_share_a_trait_and_no_others():
    traits = [{"word": 1.0, 0: 0.3}, {"word": 1.0, 1: 0.3}, {2: 1.0}]
    belief = EditEffects(traits, np.zeros((3, 0)), np.zeros(3), gap=3.0)
    belief.observe([0], 2.0)
    assert belief.expected[1] > 1.5
    assert belief.expected[2] == 0
    assert belief.uncertainty[0] < belief.uncertainty[1] < belief.uncertainty[2]

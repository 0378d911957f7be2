import numpy as np
import pytest

from textattack_ext.components.edit_effects import EditEffects

RANDOM = np.random.default_rng(0)


def independent(count, surrogate_gains=None):
    surrogate_gains = np.zeros((count, 0)) if surrogate_gains is None else surrogate_gains
    return EditEffects(
        [{edit: 1.0} for edit in range(count)], surrogate_gains, np.zeros(count), margin=3.0
    )


def test_single_effects_are_recovered_from_queries_that_mix_them():
    effects, model = np.array([2.0, 0.0, -1.0, 0.5, 0.0, 1.0]), independent(6)
    for _ in range(30):
        edits = RANDOM.choice(6, 3, replace=False)
        model.observe(edits, effects[edits].sum())
    assert model.expected == pytest.approx(effects, abs=0.15)


def test_the_surrogate_that_has_predicted_the_victim_ranks_the_untried_edits():
    right = np.array([1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0])
    for columns in ([right, -right], [-right, right]):
        model = independent(8, np.stack(columns, axis=1))
        assert model.expected[6] == pytest.approx(model.expected[7])
        for edit in range(6):
            model.observe([edit], right[edit])
        assert model.expected[6] > 0.4 > -0.4 > model.expected[7]


def test_an_answer_informs_the_edits_that_share_a_feature_and_no_others():
    features = [{"word": 1.0, 0: 0.3}, {"word": 1.0, 1: 0.3}, {2: 1.0}]
    model = EditEffects(features, np.zeros((3, 0)), np.zeros(3), margin=3.0)
    model.observe([0], 2.0)
    assert model.expected[1] > 1.5
    assert model.expected[2] == 0
    assert model.uncertainty[0] < model.uncertainty[1] < model.uncertainty[2]


def test_labels_alone_show_which_edit_carries_the_successes():
    model = independent(4)
    for edits, fooled in (([0, 1], True), ([1, 2], False), ([0, 3], True), ([2, 3], False)):
        model.observe_side(edits, model.scale, above=fooled)
    assert model.expected[0] > model.scale > model.expected[1] > 0 > model.expected[2]
    assert all(model.uncertainty > 0) and all(model.uncertainty < model.scale)

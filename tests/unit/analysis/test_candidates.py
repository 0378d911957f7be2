from collections import Counter

import numpy as np
import pytest

from textattack_ext.analysis import (
    CandidateDescription,
    count_clusters,
    describe_candidates,
    distinct_bigrams,
    representatives,
)
from textattack_ext.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::FutureWarning")


def on_a_line(texts):
    """A text is its own coordinate, so the clusters can be read off the test."""
    return np.array([[float(text), 1.0, 0.0] for text in texts])


def one_point(texts):
    return np.full((len(texts), 4), 0.5) + 1e-7 * np.arange(len(texts))[:, None]


def unused(texts):
    raise AssertionError("no model is needed")


def groups(*sizes):
    return [str(1000 * group + step) for group, size in enumerate(sizes) for step in range(size)]


def test_bigrams_ignore_case_and_punctuation_and_stay_within_a_text():
    # the film, film isn't, isn't good, film is
    assert distinct_bigrams(["The film isn't good.", "the film, is", "good", ""]) == 4


def test_each_outlier_counts_as_a_cluster():
    assert count_clusters(groups(5, 5, 5), on_a_line) == 3
    assert count_clusters([*groups(5, 5, 5), "90000", "-70000"], on_a_line) == 5
    assert count_clusters(["1", "2"], on_a_line) == 2
    assert count_clusters(["1", "2", "4"], on_a_line) == 3


def test_copies_add_no_diversity():
    assert count_clusters(["same"] * 20, unused) == 1
    assert count_clusters(groups(20), one_point) == 1
    assert count_clusters([*groups(5, 5), "90000", "90000.0"], on_a_line) == 3


def test_description():
    scores = {"a b": 10.0, "a b c": 20.0, "d": 500.0, "": np.nan}

    def language_model(texts):
        return np.array([scores[text] for text in texts])

    described = describe_candidates(["a b", "a b", "a b c", "d", ""], one_point, language_model)
    assert described == CandidateDescription(5, 15.0, 2, 1)
    assert describe_candidates(["d"], unused, language_model) == CandidateDescription(1, 500, 0, 1)
    assert describe_candidates([""], unused, language_model).median_perplexity is None
    assert describe_candidates([], unused, unused) == CandidateDescription(0, None, 0, 0)


@pytest.mark.parametrize("count", [0, 1, 6])
def test_few_texts_are_returned_whole(count):
    assert representatives(groups(count) * 2, unused, 0) == groups(count)


@pytest.mark.parametrize(
    ("sizes", "taken"),
    [((5, 5), [3, 3]), ((30, 4, 4, 4), [2] * 4), ((4,) * 12, [1] * 12), ((4,) * 14, [1] * 12)],
)
def test_clusters_are_sampled_evenly(sizes, taken):
    chosen = representatives(groups(*sizes), on_a_line, 0)
    assert list(Counter(int(text) // 1000 for text in chosen).values()) == taken


def test_outliers_do_not_crowd_out_a_cluster():
    outliers = [str(10_000 * 2**power) for power in range(20)]
    chosen = representatives([*outliers, *groups(5, 5)], on_a_line, 0)
    assert len(chosen) == 12
    assert [int(text) // 1000 for text in chosen[-2:]] == [0, 1]


def test_the_seed_decides_the_sample():
    first, again, other = (representatives(groups(40), one_point, seed) for seed in (0, 0, 1))
    assert first == again != other
    assert len(set(first)) == 6


@pytest.mark.parametrize("texts", ["one string", [("a", "pair")]])
def test_only_lists_of_strings_are_taken(texts):
    with pytest.raises(InputError, match="list of strings"):
        describe_candidates(texts, unused, unused)

import numpy as np
import pytest

from textattack_ext.victims.counter import BudgetSpent, QueryCounter


def test_every_text_is_counted_and_only_new_ones_are_sent():
    batches = []

    def victim(texts):
        batches.append(texts)
        return np.array([[len(text)] for text in texts])

    counter = QueryCounter(victim, 8, known={"a": np.array([7])}, batch_size=2)
    assert counter(["a", "bb", "bb", "c", "ddd"]).ravel().tolist() == [7, 2, 2, 1, 3]
    assert counter.ask_afresh(["a"]).tolist() == [[1]]
    assert (counter.count, batches) == (6, [["bb", "c"], ["ddd"], ["a"]])
    with pytest.raises(BudgetSpent):
        counter(["x", "y", "z"])
    assert (counter.count, len(batches)) == (6, 3)

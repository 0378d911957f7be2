from collections import OrderedDict

from hypothesis import given, settings
from hypothesis import strategies as st
from textattack.shared import AttackedText

from textattack_ext.components.text import ExactText

GAPS = [" ", ", ", " '", "' ", "\n", " > ", ". ", " [[", "😍"]
words = st.sampled_from(["good", "go", "S", "SPLIT", "café", "well-made", "can't"])
fields = st.lists(st.tuples(words, st.sampled_from(GAPS)), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(fields, fields, st.data())
def test_a_replacement_changes_that_word_alone(first, second, data):
    def join(pieces):
        return "".join(word + gap for word, gap in pieces)

    text = ExactText(OrderedDict(a=join(first), b=join(second)))
    pieces = first + second
    index = data.draw(st.integers(0, len(pieces) - 1))
    pieces[index] = ("new", pieces[index][1])
    new = text.replace_word_at_index(index, "new")
    assert new.tokenizer_input == (join(pieces[: len(first)]), join(pieces[len(first) :]))
    assert new.attack_attrs["modified_indices"] == {index}
    assert new.attack_attrs["original_index_map"].tolist() == list(range(len(pieces)))


def test_edits_agree_with_the_stock_class_on_ordinary_text():
    def edit(text):
        steps = [text := text.replace_word_at_index(3, "fine")]
        steps.append(text := text.delete_word_at_index(0))
        steps.append(text := text.insert_text_before_word_index(1, "really"))
        steps.append(text.delete_word_at_index(4))
        return [(step.text, step.attack_attrs["original_index_map"].tolist()) for step in steps]

    assert edit(ExactText("It is a good, long film.")) == edit(
        AttackedText("It is a good, long film.")
    )

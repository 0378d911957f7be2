"""A user's labelled file as checked examples."""

from textattack_ext.data.examples import Example, LabelledData, Text, read_examples

__all__ = ["Example", "LabelledData", "Text", "read_examples"]

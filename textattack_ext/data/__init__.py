"""A user's labelled file as checked examples."""

from textattack_ext.data.examples import (
    Example,
    LabelledData,
    Table,
    Text,
    read_examples,
    read_table,
    text_fields,
)

__all__ = ["Example", "LabelledData", "Table", "Text", "read_examples", "read_table", "text_fields"]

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
from textattack_ext.data.tables import names_data_file

__all__ = [
    "Example",
    "LabelledData",
    "Table",
    "Text",
    "names_data_file",
    "read_examples",
    "read_table",
    "text_fields",
]

"""The options by which a run reads labelled files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from textattack_ext.data.examples import LabelledData, Table, read_table
from textattack_ext.data.labels import class_key


@dataclass(frozen=True)
class ReadOptions:
    """How a run reads every labelled file: its data, and those that models are fitted on."""

    text_columns: Sequence[str] = ()
    label_column: str | None = None
    label_map: Mapping[str, str] | None = None
    encoding: str | None = None

    def table(self, source: str | Path) -> Table:
        return read_table(source, self.text_columns, self.label_column, self.encoding)

    def labelled(self, table: Table, classes: Sequence[str]) -> LabelledData:
        return table.labelled(classes, self.label_map or _declared_label_map(table, classes))


def _declared_label_map(table: Table, classes: Sequence[str]) -> dict[str, str]:
    """A hub data set's indices stand for its own names, whose order may not be the victim's."""
    declared = table.declared_classes or ()
    if not {class_key(name) for name in declared} <= {class_key(name) for name in classes}:
        return {}
    return {str(index): name for index, name in enumerate(declared)}

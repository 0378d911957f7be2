"""A sheet for a blind reader, which keeps the answers that it already has."""

import sys
from pathlib import Path

import pandas as pd


def answers(path: Path, items: pd.DataFrame, column: str) -> pd.Series:
    """Write each distinct `id` of `items` once, shuffled, and return the reader's `column` by id.

    The script ends here while an answer is missing.
    """
    sheet = items.drop_duplicates("id").sort_values("id").sample(frac=1, random_state=0)
    known = {}
    if path.exists():
        known = pd.read_csv(path, index_col="id", dtype=str, keep_default_na=False)[column]
    sheet[column] = [known.get(key, "").strip() for key in sheet.id]
    sheet.to_csv(path, index=False)
    if waiting := (sheet[column] == "").sum():
        sys.exit(f"{waiting} rows of {path} wait for their `{column}`.")
    return sheet.set_index("id")[column]

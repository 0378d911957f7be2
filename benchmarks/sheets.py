"""A sheet for a blind reader, which keeps the answers that it already has."""

import sys
from collections.abc import Collection
from pathlib import Path

import pandas as pd
from results_page import ROOT

READING = ROOT / "benchmarks" / "reading"
# Valid, but with an added filler or intensifier. Only `stock-phrases` may count it.
PADDED = "V+"


def answers(
    name: str, items: pd.DataFrame, column: str, unlicensed: Collection[str] = ()
) -> pd.Series:
    """Write each distinct `id` of `items` once, shuffled, and return the reader's `column` by id.

    The sheet lies in the work folder, and the script ends here while an answer is missing. The
    repository gets a copy, without the texts of the ids that are `unlicensed`.
    """
    sheet = items.drop_duplicates("id").sort_values("id").sample(frac=1, random_state=0)
    known: dict[str, str] = {}
    for path in filter(Path.exists, (READING / name, Path(name))):
        given = pd.read_csv(path, index_col="id", dtype=str, keep_default_na=False)[column]
        known |= given[given != ""].to_dict()
    sheet[column] = [known.get(key, "").strip() for key in sheet.id]
    sheet.to_csv(name, index=False)
    if waiting := (sheet[column] == "").sum():
        sys.exit(f"{waiting} rows of {Path(name).resolve()} wait for their `{column}`.")
    copy = sheet.copy()
    copy.loc[copy.id.isin(unlicensed), copy.columns.difference(["id", "grade"])] = ""
    copy.to_csv(READING / name, index=False)
    return sheet.set_index("id")[column]


def grades(name: str, items: pd.DataFrame, unlicensed: Collection[str] = ()) -> pd.Series:
    found = answers(name, items[["id", "original", "rewrite"]], "grade", unlicensed).str.upper()
    if unknown := set(found) - {*"FCAV", PADDED}:
        sys.exit(f"{min(unknown)!r} is not one of the grades F, C, A, V and {PADDED}.")
    return found

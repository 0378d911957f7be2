"""Write what `WordSwapGuarded` offers for each target word of a SWORDS file.

    python benchmarks/swords_offers.py SWORDS.csv OUT.json

It uses only what release 0.4.0 also has, so that swords.py can run it under that release.
"""

import inspect
import json
import sys
from pathlib import Path

import pandas as pd

from textattack_ext.components import WordSwapGuarded
from textattack_ext.components.text import ExactText


def main(file: str, out: str) -> None:
    # An added intensifier is no substitute, and would only lower 0.4.0's precision.
    options = {"intensifiers": False}.items()
    known = inspect.signature(WordSwapGuarded).parameters
    swaps = WordSwapGuarded(**{name: value for name, value in options if name in known})
    offers = {}
    for row in pd.read_csv(file, keep_default_na=False).drop_duplicates("id").itertuples():
        text, end = ExactText(row.sentence), row.offset + len(row.target)
        indices = [at for at, span in enumerate(text.word_spans) if span == (row.offset, end)]
        # The words before the target, since an article may change its length.
        skipped, after = len(row.sentence[: row.offset].split(" ")) - 1, len(row.sentence) - end
        rewrites = [new.text for new in swaps(text, indices_to_modify=indices)] if indices else []
        glued = len(row.sentence[: row.offset].rpartition(" ")[2])
        offers[row.id] = [
            new[: len(new) - after].split(" ", skipped)[-1][glued:].lower() for new in rewrites
        ]
    Path(out).write_text(json.dumps(offers), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

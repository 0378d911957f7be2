"""Compare xai-greybox's substitutes with people's judgements, and write that in docs/results.md.

python benchmarks/swords.py DATA
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import work_folder
from results_page import ROOT, table, write_section
from scipy.stats import bootstrap

from textattack_ext.lexicon.inflection import readings

EARLIER, EARLIER_COMMIT = "0.4.0", "a9c7415"


def main() -> None:
    file = work_folder.enter(__doc__) / "swords/test.csv"
    judged = pd.read_csv(file, keep_default_na=False)
    cells = []
    for name, source in ((EARLIER, earlier_source()), ("This one", ROOT)):
        if not (out := Path(f"swords-{name.split()[0].lower()}.json")).exists():
            command = [sys.executable, ROOT / "benchmarks/swords_offers.py", file, out]
            subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(source)})
        offers = json.loads(out.read_bytes())
        counts = pd.DataFrame(tally(offers[str(key)], own) for key, own in judged.groupby("id"))
        ratios = [ratio(counts.hits, counts[total]) for total in ("judged", "offered", "accepted")]
        cells.append([name, f"{counts.offered.mean():.1f}", *ratios])
    header = ["Release", "Offers for a word", "Precision, judged offers", "Precision, all offers"]
    write_section("swords.py", table([*header, "Recall"], cells))


def earlier_source() -> Path:
    if not (folder := Path(f"release-{EARLIER}").resolve()).exists():
        subprocess.run(["git", "clone", "-q", ROOT, folder], check=True)
        subprocess.run(["git", "-C", folder, "checkout", "-q", EARLIER_COMMIT], check=True)
    return folder


def tally(offers: list[str], judged: pd.DataFrame) -> dict[str, int]:
    """SWORDS lists dictionary forms, so two inflections of one word are one offer."""
    accepted = dict(zip(judged.substitute.str.lower(), judged.accept_share > 0.5, strict=True))
    lemmas = {
        next((r.lemma for r in readings(offer) if r.lemma in accepted), offer) for offer in offers
    }
    return {
        "offered": len(lemmas),
        "judged": len(lemmas & accepted.keys()),
        "hits": sum(accepted.get(lemma, False) for lemma in lemmas),
        "accepted": sum(accepted.values()),
    }


def ratio(hits: pd.Series, totals: pd.Series) -> str:
    def pooled(part: np.ndarray, whole: np.ndarray) -> float:
        return part.sum() / whole.sum()

    sample = hits.to_numpy(), totals.to_numpy()
    low, high = bootstrap(sample, pooled, paired=True, n_resamples=999, rng=0).confidence_interval
    return f"{hits.sum()}/{totals.sum()}, {pooled(*sample):.1%} ({100 * low:.1f}–{high:.1%})"


if __name__ == "__main__":
    main()

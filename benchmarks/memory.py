"""Measure a benchmark's peak memory, and write that part of docs/speed.md.

    python benchmarks/memory.py DATA

DATA is that of valid_success.py. Each run has a process of its own. In the cheap
ones any cost that grows with the number of examples stands out.
"""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
import victims
import work_folder
from results_page import SPEED_PAGE, table, write_section
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.benchmark import BenchmarkSettings, benchmark


def main() -> None:
    victim = victims.plain(work_folder.enter(__doc__))
    train = pd.read_csv("data/rotten_tomatoes/train.csv")
    cheap = {
        "victim": make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(
            train.text, train.label
        ),
        "attacks": ["shared-textfooler^max_candidates=2"],
        "synonyms": "data/counter_fitted/counterfitted_neighbors.json",
        "query_budget": 12,
        "constraints": "paper",
    }
    cheap_title = "TextFooler with 2 neighbours and 12 queries; bag-of-words victim; five gates"
    runs = [
        ("The default attacks and budget; DistilBERT victim", 10, {"victim": victim}),
        (cheap_title, 100, cheap),
        ("The same", 1000, cheap),
    ]
    rows = []
    for title, examples, options in runs:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            peak = process.submit(peak_bytes, examples, options).result()
        rows.append([title, f"{examples:,}", f"{peak / 1e9:.2f} GB"])
        print(*rows[-1], flush=True)
    write_section("memory.py", table(["Run", "Examples", "Peak"], rows), SPEED_PAGE)


def peak_bytes(examples: int, options: dict[str, Any]) -> int:
    data = Path("data/rotten_tomatoes/test.csv")
    with tempfile.TemporaryDirectory() as out:
        benchmark(BenchmarkSettings(data=data, num_examples=examples, **options), out)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB


if __name__ == "__main__":
    main()

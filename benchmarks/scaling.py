"""Time and peak memory of a benchmark at N and 10 N examples, each in a process of its own.

    python benchmarks/scaling.py DATA [--examples 50]

DATA is laid out as for rotten_tomatoes.py. The victim is a bag-of-words model and the attack a
cheap one, so that any cost which grows with the run stands out.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.benchmark import BenchmarkSettings, benchmark


def measure(data: Path, examples: int) -> str:
    train = pd.read_csv(data / "rotten_tomatoes/train.csv")
    victim = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(train.text, train.label)

    def run(count: int, budget: int) -> float:
        settings = BenchmarkSettings(
            victim=victim,
            data=data / "rotten_tomatoes/test.csv",
            attacks=["shared-textfooler^max_candidates=2"],
            synonyms=data / "counter_fitted/counterfitted_neighbors.json",
            num_examples=count,
            query_budget=budget,
        )
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as out:
            benchmark(settings, out, progress=False)
        return time.perf_counter() - started

    run(3, 100)  # imports and loads, which do not depend on the number of examples
    seconds = run(examples, 12)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB
    return f"{examples} examples: {seconds:.1f} s, peak memory {peak:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--examples", type=int, default=50)
    arguments = parser.parse_args()
    for examples in (arguments.examples, 10 * arguments.examples):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(measure, (arguments.data, examples)), flush=True)


if __name__ == "__main__":
    main()

"""Attack a scikit-learn pipeline: `python examples/sklearn_pipeline.py`."""

from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.report.terminal import print_summary

DATA = Path(__file__).with_name("reviews.csv")


def main(out: Path = Path("runs/sklearn"), num_examples: int = 10) -> None:
    # A toy, attacked on its own training rows. Attack a real model on rows that it has not seen.
    reviews = pd.read_csv(DATA)
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(
        reviews.text, reviews.label
    )

    # After joblib.dump(pipeline, "model.joblib"), the command takes --victim model.joblib.
    settings = BenchmarkSettings(
        victim=pipeline, data=DATA, attacks=["xai-greybox"], num_examples=num_examples
    )
    print_summary(benchmark(settings, out))
    print(f"Report: {out / 'report.html'}")


if __name__ == "__main__":
    main()

"""Measure judged success against the baselines, and write that part of docs/results.md.

    python benchmarks/judged.py DATA

Run benchmarks/policy.py first: its work folder has the victims and the policies. DATA also holds
imdb/ and counter_fitted/. Every step resumes, and is skipped once done.
"""

from dataclasses import replace
from pathlib import Path

import joblib
import pandas as pd
import score_cache
import work_folder
from judged_cases import folder, runs, settings
from judged_page import describe, labelled_texts
from results_page import write_section
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.benchmark import benchmark
from textattack_ext.benchmark.judging import load_judge
from textattack_ext.config import DEFAULT_JUDGE, FitSettings
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.results.folder import RunFolder
from textattack_ext.training.fit import fit

LABELS_ONLY = """from textattack_ext.models.classifier import Classifier

victim = Classifier.load("victim")


def predict(texts):
    return [victim.classes[index] for index in victim(texts).argmax(axis=1)]
"""
# Folder: data, base, classes and settings. Neither base has the victims' architecture.
JUDGES = {
    "finance-judge": (
        "financial_phrasebank",
        "distilbert/distilroberta-base",
        "negative,neutral,positive",
        FitSettings(epochs=1),
    ),
    "trec-judge": (
        "trec",
        "sentence-transformers/all-MiniLM-L6-v2",
        "abbreviation,entity,description,human,location,number",
        FitSettings(epochs=2, learning_rate=2e-4),
    ),
}


def main() -> None:
    work_folder.enter(__doc__)
    make_victims()
    for name in JUDGES:
        fit_judge(name)
    score_cache.install(Path("scores.sqlite"))
    for case, attack, budget, examples in runs():
        own = replace(settings(case, attack, budget), num_examples=examples)
        benchmark(own, folder(case, attack, budget))
    write_page()


def make_victims() -> None:
    Path("labels_only.py").write_text(LABELS_ONLY)
    if not Path("imdb.joblib").exists():
        reviews = pd.read_csv("data/imdb/train.csv")
        pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10))
        joblib.dump(pipeline.fit(reviews.text, reviews.label), "imdb.joblib")


def fit_judge(name: str) -> None:
    data, base, classes, how = JUDGES[name]
    validation = Path("data", data, "validation.csv")
    if not read_manifest(name):
        fit(
            base,
            Path("data", data, "train.csv"),
            name,
            validation=validation if validation.exists() else None,
            classes=classes.split(","),
            settings=how,
        )


def write_page() -> None:
    manifest = RunFolder(folder("reviews", "xai-greybox", 48)).manifest()
    readings = load_judge(DEFAULT_JUDGE, manifest, [])([row["text"] for row in labelled_texts()])
    write_section("judged.py", describe(readings.argmax(axis=1).tolist()))


if __name__ == "__main__":
    main()

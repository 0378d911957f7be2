"""Train the bundled policy and its ablations, measure them, and write that part of docs/results.md.

    python benchmarks/policy.py DATA

DATA holds rotten_tomatoes/, financial_phrasebank/, trec/ and published_attacks/rt_bae-r.csv.
Every step resumes, and is skipped once done. The finished policy is WORK/policy.
"""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import work_folder
from candidate_sets import measure
from policy_page import describe
from results_page import write_section

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.config import BASE_POLICY, BUNDLED_POLICY, DECODERS, FitSettings
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.training.fit import fit
from textattack_ext.training.settings import ESTIMATORS, train_settings
from textattack_ext.training.train import train

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
VICTIMS = {
    "victim": ("rotten_tomatoes", "negative,positive"),
    "finance-victim": ("financial_phrasebank", "negative,neutral,positive"),
    "trec-victim": ("trec", "abbreviation,entity,description,human,location,number"),
}
MINUTES = {"finance": 14, "trec": 5}
BAE_EXAMPLES, TABLE_1_EXAMPLES = 144, 30


def main() -> None:
    data = work_folder.enter(__doc__)

    prepare_files(data)
    for name in VICTIMS:
        fit_victim(name, data)
    train_on_reviews(
        "warm", policy=BASE_POLICY, search_examples=2400, steps=0, validation_examples=16
    )
    in_parallel(policy_gradient_jobs())
    train_on_other_tasks(data)
    jobs = measuring_jobs(data)
    rows = dict(zip(jobs, in_parallel(list(jobs.values())), strict=True))
    settings = BenchmarkSettings(
        victim="victim",
        data="paper-sentences.csv",
        attacks="shared-bae",
        num_examples=BAE_EXAMPLES,
        query_budget=49,
        constraints="paper",
    )
    if not Path("shared-bae/summary.json").exists():
        benchmark(settings, "shared-bae")
    write_section("policy.py", describe(rows))


def prepare_files(data: Path) -> None:
    for split in ("train", "validation"):
        table = pd.read_csv(data / f"rotten_tomatoes/{split}.csv")
        table = table[table.text.str.split().str.len().between(4, 22)]
        # The corpus is lower-cased and tokenised, and users' text is not.
        texts = [as_prose(text) if row % 3 == 0 else text for row, text in enumerate(table.text)]
        table.assign(text=texts).to_csv(f"{split}.csv", index=False)
    published = pd.read_csv(data / "published_attacks/rt_bae-r.csv")
    sentences = {"text": published.original_text, "label": published.ground_truth_output}
    pd.DataFrame(sentences).to_csv("paper-sentences.csv", index=False)
    finance = pd.read_csv(data / "financial_phrasebank/test.csv")
    polar = finance[finance.label != 1]
    polar.assign(label=polar.label // 2).to_csv("finance-polar.csv", index=False)


def as_prose(text: str) -> str:
    text = re.sub(r" ([,.;:!?)])", r"\1", text).replace("( ", "(")
    return text[0].upper() + text[1:]


def fit_victim(name: str, data: Path) -> None:
    folder, classes = VICTIMS[name]
    validation = data / folder / "validation.csv"
    if not read_manifest(name):
        fit(
            "distilbert/distilbert-base-uncased",
            data / folder / "train.csv",
            name,
            validation=validation if validation.exists() else None,
            classes=classes.split(","),
            settings=FitSettings(epochs=1),
        )


def train_on_reviews(out: str, **changes: Any) -> None:
    if not read_manifest(out):
        train(
            "victim",
            "train.csv",
            out,
            surrogates=["google-t5/t5-small"],
            validation="validation.csv",
            settings=train_settings(constraints="paper", **changes),
        )


def policy_gradient_jobs() -> list[Callable[[], None]]:
    start = partial(
        train_on_reviews, policy="warm", search_examples=0, steps=50, validation_examples=60
    )
    plain = [partial(start, name, estimator=name, rarity_bonus=False) for name in ESTIMATORS]
    return [partial(start, "policy"), *plain]


def train_on_other_tasks(data: Path) -> None:
    for name, minutes in MINUTES.items():
        if not read_manifest(f"{name}-policy"):
            file = data / VICTIMS[f"{name}-victim"][0] / "train.csv"
            train(
                f"{name}-victim",
                file,
                f"{name}-policy",
                settings=train_settings(constraints="paper", minutes=minutes),
            )


def measuring_jobs(data: Path) -> dict[str, Callable[[], Any]]:
    paper, polar = Path("paper-sentences.csv"), Path("finance-polar.csv")
    finance, trec = data / "financial_phrasebank/test.csv", data / "trec/test.csv"
    plans: dict[str, tuple[Any, ...]] = {
        "reviews base": (BASE_POLICY, "victim", paper, 359),
        "reviews bundled": (BUNDLED_POLICY, "victim", paper, 359),
        "reviews warm": ("warm", "victim", paper, 80),
        "transfer base": (BASE_POLICY, SST2, polar, 60),
        "transfer bundled": (BUNDLED_POLICY, SST2, polar, 60),
        "finance base": (BASE_POLICY, "finance-victim", finance, 60),
        "finance trained": ("finance-policy", "finance-victim", finance, 60),
        "trec base": (BASE_POLICY, "trec-victim", trec, 80),
        "trec trained": ("trec-policy", "trec-victim", trec, 80),
    }
    for decoder in DECODERS[1:]:
        for name, policy in (("base", BASE_POLICY), ("bundled", BUNDLED_POLICY)):
            plans[f"{decoder} {name}"] = (policy, "victim", paper, TABLE_1_EXAMPLES, decoder)
    return {
        name: partial(measure, Path(f"{name.replace(' ', '-')}.jsonl"), *plan)
        for name, plan in plans.items()
    }


def in_parallel(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """On a CPU, two processes of one thread get more done than one process of two."""
    threads = max(1, torch.get_num_threads() // 2)
    with ProcessPoolExecutor(2, get_context("spawn"), torch.set_num_threads, (threads,)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


if __name__ == "__main__":
    main()

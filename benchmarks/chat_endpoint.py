"""Time a benchmark against a slow, busy chat endpoint, and write that part of docs/chat.md.

    python benchmarks/chat_endpoint.py DATA

DATA is that of valid_success.py. The endpoint is the tests' mock server on loopback, with a
bag-of-words model behind it. Most of the time is spent waiting for it, one request at a time.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import work_folder
from results_page import ROOT, median_and_range, table, write_section
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.results.folder import RunFolder

sys.path.append(str(ROOT / "tests"))
from fakes.chat_server import ChatServer, Request, busy

CLASSES = ("negative", "positive")
LATENCY, REFUSED, RETRY_AFTER = 0.2, 0.2, 1
EXAMPLES, BUDGET, SEEDS = 40, 20, (0, 1, 2)


def main() -> None:
    work_folder.enter(__doc__)
    train = pd.read_csv("data/rotten_tomatoes/train.csv")
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(train.text, train.label)
    measure(model, 8, seed=0, examples=1)  # so that no timed run pays for the imports
    runs = {at_once: [measure(model, at_once, seed) for seed in SEEDS] for at_once in (8, 1)}
    rows = []
    for at_once, measured in sorted(runs.items()):
        pairs = list(zip(runs[1], measured, strict=True))
        total = {key: sum(run[key] for run in measured) for key in ("sent", "received", "lost")}
        rows.append(
            [
                str(at_once),
                median_and_range([run["seconds"] for run in measured]),
                median_and_range([alone["seconds"] / run["seconds"] for alone, run in pairs]),
                *(f"{count:,}" for count in total.values()),
                "yes" if all(alone["rows"] == run["rows"] for alone, run in pairs) else "no",
            ]
        )
    header = ["`concurrency`", "Seconds", "Times as fast", "Requests reported"]
    header += ["Requests that the server got", "Examples lost", "Same rows"]
    print(*(lines := table(header, rows)), sep="\n")
    write_section("chat_endpoint.py", lines, ROOT / "docs" / "chat.md")


def measure(model: Any, concurrency: int, seed: int, examples: int = EXAMPLES) -> dict[str, Any]:
    times_sent: Counter[str] = Counter()

    def answer(request: Request) -> Any:
        time.sleep(LATENCY)
        # By the text and its turn, so that both runs of a seed meet the same refusals.
        times_sent[request.text] += 1
        if random.Random(f"{seed} {times_sent[request.text]} {request.text}").random() < REFUSED:
            return busy(RETRY_AFTER)
        return dict(zip(CLASSES, model.predict_proba([request.text])[0], strict=True))

    with ChatServer(answer) as server, tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "chat.toml"), Path(scratch, "run")
        settings = BenchmarkSettings(
            victim=server.write_file(
                file, prompt="{text}", classes=CLASSES, concurrency=concurrency
            ),
            data="data/rotten_tomatoes/test.csv",
            attacks="surface-noise",
            num_examples=examples,
            query_budget=BUDGET,
            seed=seed,
        )
        started = time.perf_counter()
        summary = benchmark(settings, out, progress=False)
        seconds, records = time.perf_counter() - started, list(RunFolder(out).records())
    measured = {
        "seconds": seconds,
        "sent": summary["requests"][0]["sent"],
        "received": len(server.requests),
        "lost": examples - sum(record.outcome != "error" for record in records),
    }
    print(f"concurrency {concurrency}, seed {seed}: {measured}", flush=True)
    return measured | {"rows": [(r.key, r.adversarial, r.victim_queries) for r in records]}


if __name__ == "__main__":
    main()

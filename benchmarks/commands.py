"""Time each command from start to exit, with its peak memory, and write that part of docs/speed.md.

    python benchmarks/commands.py DATA

DATA and the work folder are those of valid_success.py. Run nothing else meanwhile. A finished
call is kept, so delete WORK/commands.json to measure again.
"""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import victims
import work_folder
from results_page import SPEED_PAGE, median_and_range, table, write_section

_FILMS = "--victim plain --data data/rotten_tomatoes/test.csv"
_BENCHMARK = "-m textattack_ext benchmark --out out"
_INTENTS = f"{_BENCHMARK} --victim tfidf-intents.joblib --data intents/test.csv"
_ATTACK = "-m textattack attack --model-from-huggingface plain --dataset-from-file films.py -n 2"
_MESSAGES = "--victim tfidf-sms_spam.joblib --data data/sms_spam/test.csv --label-column label_name"
_FIT = f"-m textattack_ext fit --base {victims.BASE} --classes negative,positive --epochs 1"
# The title, Python's arguments, and the number of rounds.
COMMANDS = (
    ("`import textattack`", "-c 'import textattack'", 3),
    ("`benchmark`, 2 film sentences", f"{_BENCHMARK} {_FILMS} --num-examples 2", 3),
    ("`textattack attack`, `xai-greybox`, 2 of them", f"{_ATTACK} --recipe xai-greybox", 3),
    ("`textattack attack`, `rl-paraphrase`, 2 of them", f"{_ATTACK} --recipe rl-paraphrase", 3),
    ("Python: `benchmark`, 2 of them", "call_benchmark.py", 3),
    ("Python: `XaiGreybox.build` and `attack`, 2 of them", "call_attack.py", 3),
    ("Python: `RecipeAugmenter`, 2 of them", "call_augmenter.py", 3),
    ("`benchmark`, 2 text messages, TF-IDF", f"{_BENCHMARK} {_MESSAGES} --num-examples 2", 1),
    ("`benchmark`, 2 bank requests, TF-IDF, 150 classes", f"{_INTENTS} --num-examples 2", 1),
    (
        "`benchmark`, 1 long review",
        f"{_BENCHMARK} --victim plain --data data/imdb/test.csv --num-examples 1",
        1,
    ),
    ("`benchmark`, 16 film sentences", f"{_BENCHMARK}-films {_FILMS} --num-examples 16", 1),
    ("`retest` of that run", "-m textattack_ext retest out-films --victim hardened --out out", 3),
    ("`report` of that run", "-m textattack_ext report out-films", 3),
    ("`fit`, 320 film sentences", f"{_FIT} --data few.csv --out out", 1),
    (
        "`train`, 2 steps",
        "-m textattack_ext train --victim plain --data few.csv --out out "
        "--set steps=2 --set validation_examples=4",
        1,
    ),
    (
        "`benchmark`, 100 film sentences, the papers' two attacks",
        f"{_BENCHMARK} {_FILMS} --attacks xai-greybox,rl-paraphrase --judge none",
        3,
    ),
    ("`benchmark`, 1,000 bank requests, TF-IDF, 150 classes", f"{_INTENTS} --num-examples 1000", 1),
)
_PROGRAMS = {
    "films.py": """from textattack_ext.components import load_dataset
dataset = load_dataset("data/rotten_tomatoes/test.csv", classes=["negative", "positive"])
""",
    "call_benchmark.py": """from tempfile import TemporaryDirectory
from textattack_ext.benchmark import BenchmarkSettings, benchmark
settings = BenchmarkSettings(victim="plain", data="data/rotten_tomatoes/test.csv", num_examples=2)
with TemporaryDirectory() as out:
    benchmark(settings, out)
""",
    "call_attack.py": """from films import dataset
from textattack_ext.components import Victim
from textattack_ext.models.classifier import Classifier
from textattack_ext.recipes import XaiGreybox
attack = XaiGreybox.build(Victim(Classifier.load("plain")))
for row in range(2):
    print(attack.attack(*dataset[row]))
""",
    "call_augmenter.py": """from films import dataset
from textattack_ext.augmentation import RecipeAugmenter
augmenter = RecipeAugmenter("xai-greybox")
for row in range(2):
    print(augmenter.augment(*dataset[row][0].values()))
""",
}
# A process inherits its parent's peak memory, so the parent has to be a small one.
_MEASURE = """import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main() -> None:
    prepare(work_folder.enter(__doc__))
    stored = Path("commands.json")
    measured = json.loads(stored.read_text()) if stored.exists() else {}
    for title, arguments, rounds in COMMANDS:
        while len(measured.setdefault(title, [])) < rounds:
            measured[title].append(call(arguments))
            print(title, measured[title][-1], flush=True)
            stored.write_text(json.dumps(measured))
            write_section("commands.py", describe(measured), SPEED_PAGE)


def prepare(data: Path) -> None:
    victims.hardened(data)
    victims.tfidf(data, "sms_spam")
    for name, program in _PROGRAMS.items():
        Path(name).write_text(program)
    films = pd.read_csv(data / "rotten_tomatoes/train.csv")
    films.sample(320, random_state=0).to_csv("few.csv", index=False)
    # 73 of Banking77's intents are each split in two, by the length of the request.
    Path("intents").mkdir(exist_ok=True)
    for split in ("train", "test"):
        rows = pd.read_csv(data / f"banking77/{split}.csv")
        size = rows.text.str.len()
        long = (size > size.groupby(rows.label).transform("median")) & (rows.label < 73)
        rows["label"] = rows.pop("label_name") + long.map({True: "_at_length", False: ""})
        rows.to_csv(f"intents/{split}.csv", index=False)
    victims.tfidf(Path(), "intents")


def call(arguments: str) -> tuple[float, int]:
    """Its seconds, and its peak resident memory in bytes."""
    words = shlex.split(arguments)
    if "--out" in words:  # or the command would resume
        shutil.rmtree(words[words.index("--out") + 1], ignore_errors=True)
    with open("commands.log", "w") as log:
        command = [sys.executable, "-c", _MEASURE, sys.executable, *words]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=log)
    if done.returncode:
        sys.exit(f"python {arguments} failed. See {Path(log.name).resolve()}.")
    seconds, peak = done.stdout.split()
    return float(seconds), int(peak) * 1024  # Linux counts in KiB


def describe(measured: dict[str, list[tuple[float, int]]]) -> list[str]:
    cells = []
    for title in (title for title, _, _ in COMMANDS if title in measured):
        seconds, peaks = zip(*measured[title], strict=True)
        cells.append(
            [title, str(len(seconds)), median_and_range(seconds), f"{max(peaks) / 1e9:.1f} GB"]
        )
    return table(["Command", "Calls", "Seconds", "Peak memory"], cells)


if __name__ == "__main__":
    main()

"""Time our attacks and decoders beside the stock ones, and write that part of docs/speed.md.

    python benchmarks/speed.py DATA

DATA is that of valid_success.py. Run nothing else meanwhile. A finished round is
kept in the work folder, so delete WORK/speed to measure again.
"""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import stock
import victims
import work_folder
from model_clock import model_clock
from results_page import SPEED_PAGE, write_section
from speed_page import describe

from textattack_ext import recipes
from textattack_ext.benchmark.sample import shuffled
from textattack_ext.components import CheckedAttack, Victim
from textattack_ext.config import BUNDLED_POLICY
from textattack_ext.data import Example, read_examples
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser

VICTIM, ROUNDS, BUDGET, GENETIC_BUDGET = "plain", 3, 48, 200
SYNONYMS = "data/counter_fitted/counterfitted_neighbors.json"
PAPER: dict[str, Any] = {"constraints": "paper", "seed": 0}
WARM_UP = Example(id=-1, text="a fine film .", label=1, file_label="1")
# By name: what to do with an example. It returns whatever two ways of doing it should agree on.
Ways = dict[str, Callable[[Example], Any]]


def main() -> None:
    data = work_folder.enter(__doc__)
    victims.plain(data)
    Path("speed").mkdir(exist_ok=True)
    rounds = defaultdict(list)
    for number in range(ROUNDS):
        for ways, sentences in ((word_swaps, 30), (paraphrases, 6), (genetic, 10)):
            file = Path("speed", f"{ways.__name__}-{number}.json")
            if not file.exists():
                # A process of its own, so that no round profits from an earlier one's caches.
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    file.write_text(json.dumps(process.submit(measure, ways, sentences).result()))
            for name, measured in json.loads(file.read_text()).items():
                rounds[name].append(measured)
    write_section("speed.py", describe(rounds), SPEED_PAGE)


def measure(
    make_ways: Callable[[], Ways], sentences: int, task: str = "rotten_tomatoes"
) -> dict[str, Any]:
    """The ways take turns on each sentence, so that a slow spell of the machine hits all alike."""
    ways = make_ways()
    for way in ways.values():
        way(WARM_UP)
    measured = {name: {"seconds": [], "outcomes": [], "models": Counter()} for name in ways}
    for example in shuffled(read_examples(f"data/{task}/test.csv").examples, 0)[:sentences]:
        for name, way in ways.items():
            with model_clock(measured[name]["models"], VICTIM):
                started = time.perf_counter()
                measured[name]["outcomes"].append(way(example))
                measured[name]["seconds"].append(time.perf_counter() - started)
        print(example.id, {n: round(m["seconds"][-1], 1) for n, m in measured.items()}, flush=True)
    return measured


def word_swaps() -> Ways:
    victim = our_victim()
    return both("shared-bae", recipes.SharedBAE.build(victim, **PAPER), BUDGET) | both(
        "shared-textfooler",
        recipes.SharedTextFooler.build(victim, synonyms=SYNONYMS, **PAPER),
        BUDGET,
    )


def genetic() -> Ways:
    ours = recipes.SharedIGA.build(our_victim(), synonyms=SYNONYMS, **PAPER)
    return both("shared-iga", ours, GENETIC_BUDGET)


def paraphrases() -> Ways:
    paraphraser = Paraphraser.load(BUNDLED_POLICY)
    paper = recipes.RlParaphrase.build(our_victim(), mode="paper", policy=paraphraser, **PAPER)
    return stock.decoders(paraphraser, Path("speed", "merged-policy")) | {
        "beams": lambda example: len(paraphraser(example.text)),
        "samples": lambda example: len(paraphraser(example.text, decoder="sampling")),
        "rl-paraphrase": partial(attack_with, paper, BUDGET),
    }


def our_victim() -> Victim:
    return Victim(Classifier.load(VICTIM))


def both(name: str, ours: CheckedAttack, budget: int) -> Ways:
    theirs = stock.with_stock_parts(ours, stock.wrapper(VICTIM))
    return {
        f"stock {name}": partial(attack_with, theirs, budget),
        name: partial(attack_with, ours, budget),
    }


def attack_with(attack: CheckedAttack, budget: int, example: Example) -> tuple[str, str, int]:
    attack.goal_function.query_budget = 4 if example is WARM_UP else budget
    result = attack.attack(example.text, example.label)
    return result.outcome, result.perturbed_text(), attack.goal_function.num_queries


if __name__ == "__main__":
    main()

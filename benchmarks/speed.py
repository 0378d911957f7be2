"""Time our attacks beside the stock ones, and write that part of docs/speed.md.

    python benchmarks/speed.py DATA

DATA and the work folder are those of valid_success.py. Run nothing else meanwhile. A finished
round is kept, so delete WORK/speed to measure again.
"""

import copy
import json
from collections import Counter
from collections.abc import Callable, Sequence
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
from speed_page import ALONE, BASELINES, GENERATE, IN_FLIGHT, OURS, STOCK, describe

from textattack_ext import recipes
from textattack_ext.benchmark.runner import IN_FLIGHT_ON_A_CPU
from textattack_ext.benchmark.sample import shuffled
from textattack_ext.components import CheckedAttack, Victim
from textattack_ext.config import GateSettings
from textattack_ext.data import Example, read_examples
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.runtime.scheduler import clock, in_flight
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.validity import Gates

VICTIM, ROUNDS, SENTENCES, BUDGET = "hardened", 3, 8, 48
SYNONYMS = "data/counter_fitted/counterfitted_neighbors.json"
WARM_UP = Example(id=-1, text="a fine film .", label=1, file_label="1")
# What to do with an example. It returns whatever two ways of doing it should agree on.
Work = Callable[[Example], Any]


def main() -> None:
    victims.hardened(work_folder.enter(__doc__))
    Path("speed").mkdir(exist_ok=True)
    rounds = []
    for number in range(ROUNDS):
        if not (file := Path("speed", f"{number}.json")).exists():
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                file.write_text(json.dumps(process.submit(measure).result()))
        rounds.append(json.loads(file.read_text()))
        write_section("speed.py", describe(rounds), SPEED_PAGE)


def measure() -> dict[str, Any]:
    """By recipe and way. They take turns, so that a slow spell of the machine hits all alike."""
    model = Classifier.load(VICTIM)
    examples = shuffled(read_examples("data/rotten_tomatoes/test.csv").examples, 0)
    examples = [e for e in examples[: 2 * SENTENCES] if model([e.text]).argmax() == e.label]
    return {
        name: {way: timed(works, examples[:SENTENCES]) for way, works in ways(name, model).items()}
        for name in (*OURS, *BASELINES)
    }


def ways(name: str, model: Classifier) -> dict[str, list[Work]]:
    """For each way, the work for each example in flight."""
    options = {"synonyms": SYNONYMS} if name in ("shared-textfooler", "shared-iga") else {}
    ours = getattr(recipes, RECIPES[name]).build(victim := Victim(model), seed=0, **options)
    attacks = {
        ALONE: [ours],
        IN_FLIGHT: [ours.fork(copy.copy(victim)) for _ in range(IN_FLIGHT_ON_A_CPU)],
    }
    if name in BASELINES:
        attacks[STOCK] = [stock.with_stock_parts(ours, stock.wrapper(VICTIM))]
    works: dict[str, list[Work]] = {
        way: [partial(attack_with, attack) for attack in own] for way, own in attacks.items()
    }
    if name == "rl-paraphrase":
        works[GENERATE] = [partial(stock.beams, ours.transformation.paraphraser)]
    return works


def timed(works: Sequence[Work], examples: Sequence[Example]) -> dict[str, Any]:
    def one(work: Work, example: Example) -> tuple[int, Any, float]:
        started = clock()
        return examples.index(example), work(example), clock() - started

    works[0](WARM_UP)
    # No way may profit from what the gates remember of an earlier one.
    for module in Gates.load(GateSettings()).modules():
        for name in ("_originals", "_known", "_known_roughly"):
            getattr(module, name, {}).clear()
    with model_clock(models := Counter[str](), VICTIM):
        _, outcomes, seconds = zip(*sorted(in_flight(one, examples, works)), strict=True)
    print(f"{sum(seconds):.1f} s", flush=True)
    return {"seconds": seconds, "outcomes": outcomes, "models": models}


def attack_with(attack: CheckedAttack, example: Example) -> tuple[str, str, int]:
    attack.goal_function.query_budget = 2 if example is WARM_UP else BUDGET
    result = attack.attack(example.text, example.label)
    return result.outcome, result.perturbed_text(), attack.goal_function.num_queries


if __name__ == "__main__":
    main()

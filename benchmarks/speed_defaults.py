"""Time our word-level recipes at their defaults beside stock BAE, for docs/speed.md.

    python benchmarks/speed_defaults.py DATA

DATA and the work folder are those of valid_success.py. Run nothing else meanwhile.
"""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import speed
import stock
import victims
import work_folder
from results_page import SPEED_PAGE, table, write_section
from speed_page import speed_up

from textattack_ext import recipes
from textattack_ext.components import Victim

SENTENCES = 6
_STOCK = "stock"
_GREYBOX = "`xai-greybox`, 48 queries"


def reviews() -> speed.Ways:
    phrases = recipes.StockPhrases.build(speed.our_victim(), seed=0)
    ways = _beside_stock(speed.our_victim(), stock.wrapper(speed.VICTIM))
    return ways | {"`stock-phrases`, 10 queries": partial(speed.attack_with, phrases, 10)}


def requests() -> speed.Ways:
    router = joblib.load("router.joblib")
    return _beside_stock(Victim(router), stock.PipelineWrapper(router))


def _beside_stock(victim: Victim, wrapper: Any) -> speed.Ways:
    """Ours goes first, so that only the stock side can profit from the gates' cache."""
    bae = stock.with_stock_parts(recipes.SharedBAE.build(victim, seed=0), wrapper)
    greybox = recipes.XaiGreybox.build(victim, seed=0)
    return {
        _GREYBOX: partial(speed.attack_with, greybox, speed.BUDGET),
        _STOCK: partial(speed.attack_with, bae, speed.BUDGET),
    }


def main() -> None:
    data = work_folder.enter(__doc__)
    victims.plain(data)
    victims.router(data)
    cells = []
    for classes, ways, task in ((2, reviews, "rotten_tomatoes"), (77, requests, "banking77")):
        if not (file := Path(f"speed-defaults-{task}.json")).exists():
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                measured = process.submit(speed.measure, ways, SENTENCES, task).result()
            file.write_text(json.dumps(measured))
        cells += _rows(classes, json.loads(file.read_text()))
    header = ["Recipe", "Classes", "Sentences", "Seconds for each", "Stock BAE's", "Speed-up"]
    write_section("speed_defaults.py", table(header, cells), SPEED_PAGE)


def _rows(classes: int, measured: dict[str, Any]) -> list[list[str]]:
    attacked = [outcome[0] != "skipped" for outcome in measured[_STOCK]["outcomes"]]
    seconds = {name: np.array([own["seconds"]])[:, attacked] for name, own in measured.items()}
    theirs, counts = seconds.pop(_STOCK), [str(classes), str(sum(attacked))]
    return [
        [name, *counts, f"{own.mean():.2f}", f"{theirs.mean():.1f}", speed_up(theirs, own)]
        for name, own in seconds.items()
    ]


if __name__ == "__main__":
    main()

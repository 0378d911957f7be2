"""Time our word-level recipes at their defaults beside stock BAE, for docs/speed.md.

    python benchmarks/speed_defaults.py DATA

DATA and the work folder are those of valid_success.py. Run nothing else meanwhile.
"""

from functools import partial

import numpy as np
import speed
import victims
import work_folder
from results_page import SPEED_PAGE, table, write_section
from speed_page import speed_up

from textattack_ext import recipes

SENTENCES = 10
_STOCK = "stock shared-bae"


def ways() -> speed.Ways:
    victim = speed.our_victim()
    phrases = recipes.StockPhrases.build(victim, seed=0)
    greybox = recipes.XaiGreybox.build(victim, seed=0)
    bae = recipes.SharedBAE.build(victim, **speed.PAPER)
    return {
        _STOCK: speed.both("shared-bae", bae, speed.BUDGET)[_STOCK],
        "`stock-phrases`, 10 queries": partial(speed.attack_with, phrases, 10),
        "`xai-greybox`, 48 queries": partial(speed.attack_with, greybox, speed.BUDGET),
    }


def main() -> None:
    victims.plain(work_folder.enter(__doc__))
    measured = speed.measure(ways, SENTENCES)
    attacked = [outcome[0] != "skipped" for outcome in measured[_STOCK]["outcomes"]]
    seconds = {name: np.array([own["seconds"]])[:, attacked] for name, own in measured.items()}
    stock = seconds.pop(_STOCK)
    cells = [
        [name, str(sum(attacked)), f"{own.mean():.2f}", f"{stock.mean():.1f}", speed_up(stock, own)]
        for name, own in seconds.items()
    ]
    header = ["Recipe", "Sentences", "Seconds for each", "Stock BAE's", "Speed-up"]
    write_section("speed_defaults.py", table(header, cells), SPEED_PAGE)


if __name__ == "__main__":
    main()

"""Run the two papers' attacks and three baselines through `textattack attack`, side by side.

    python examples/five_recipes.py --device cuda

Other flags go to TextAttack, such as `--num-examples 100`.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

RECIPES = ("xai-greybox", "rl-paraphrase", "shared-textfooler", "shared-bae", "shared-iga")
WITH_SYNONYMS = ("shared-textfooler", "shared-iga")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--model", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    )
    parser.add_argument("--dataset", default=Path(__file__).with_name("reviews.py"))
    parser.add_argument("--synonyms", help="In the place of TextAttack's word vectors.")
    parser.add_argument("--device", help="cpu, cuda or cuda:N. Default: a GPU if there is one.")
    parser.add_argument("--out", type=Path, default=Path("runs/five-recipes"))
    options, others = parser.parse_known_args()
    options.out.mkdir(parents=True, exist_ok=True)
    environment = os.environ | ({"TA_DEVICE": options.device} if options.device else {})

    rows = {}
    for name in RECIPES:
        has_synonyms = options.synonyms and name in WITH_SYNONYMS
        command = [sys.executable, "-m", "textattack", "attack", "--query-budget", "48"]
        command += ["--recipe", f"{name}^synonyms={options.synonyms!r}" if has_synonyms else name]
        command += ["--model-from-huggingface", options.model]
        command += ["--dataset-from-file", str(options.dataset)]
        command += ["--log-to-csv", str(log := options.out / f"{name}.csv"), *others]
        started = time.perf_counter()
        if failure := subprocess.run(command, env=environment).returncode:
            sys.exit(failure)
        attacked = pd.read_csv(log).query("result_type != 'Skipped'")
        rows[name] = {
            "attacked": len(attacked),
            "fooled": (attacked.result_type == "Successful").sum(),
            "queries": attacked.num_queries.sum(),
            "seconds": round(time.perf_counter() - started),
        }
    print(pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    main()

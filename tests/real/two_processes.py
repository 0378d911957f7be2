"""Run by `accelerate launch` for test_train_distributed.py. Each process writes what it saw."""

import json
import os
import sys
from pathlib import Path

import torch

from textattack_ext.training import train as training
from textattack_ext.training.progress import Progress
from textattack_ext.training.settings import train_settings
from textattack_ext.validity import Verdict

folder, base = Path(sys.argv[1]), sys.argv[2]
seen = {"asked": 0, "gated": 0, "learned_from": 0}
policies = []


class Policy(training.Policy):
    def __init__(self, settings):
        super().__init__(settings)
        policies.append(self)

    def accumulate(self, items, *others):
        seen["learned_from"] += len(items)
        return super().accumulate(items, *others)

    def save(self, weights, out):
        # Saving puts the best weights in place of the last, which are those to compare.
        last = self.weights()
        super().save(weights, out)
        self.model.load_state_dict(last, strict=False)


class Gates:
    names = ()

    def up_to_meaning(self):
        return self

    def check_pairs(self, pairs):
        seen["gated"] += len(pairs)
        return [Verdict({}) for _ in pairs]


def victim(texts):
    seen["asked"] += len(texts)
    return [[0.8, 0.2] if "dull" in text else [0.1, 0.9] for text in texts]


def run(out, **changes):
    quick = {"max_tokens": 5, "candidates": 3}
    result = training.train(
        victim,
        folder / "data.csv",
        folder / f"{out}-{os.environ.get('WORLD_SIZE', 1)}",
        pairs=[folder / "pairs.csv"] if out == "warm" else [],
        classes=["negative", "positive"],
        settings=train_settings(policy=base, validation_examples=3, **quick, **changes),
        gates=Gates(),
        device="cpu",
        progress=False,
    )
    torch.save(policies[-1].weights(), folder / f"{out}-{os.environ.get('RANK', 'alone')}.pt")
    return result


def main():
    training.Policy, Progress.draw = Policy, lambda *_: None
    warm = run("warm", steps=0, warm_epochs=2)
    if "RANK" in os.environ:
        learned = run("learned", steps=30, validate_every=30, learning_rate=0.01)
        seen.update(counted=warm.victim_queries + learned.victim_queries, improved=learned.improved)
        (folder / f"seen-{os.environ['RANK']}.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main()

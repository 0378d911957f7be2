"""Run the models' tests on a GPU, time them there, and write that part of docs/speed.md.

    python -m benchmarks.gpu

It needs neither TextAttack nor the network, and runs from a checkout that is not installed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

from benchmarks import real_sizes
from benchmarks.results_page import ROOT, SPEED_PAGE, median_and_range, table, write_section
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.scheduler import in_flight
from textattack_ext.training.distributed import ProcessGroup, Replica
from textattack_ext.training.loop import Episode, reinforce_loss
from textattack_ext.training.policy import Policy, Sample
from textattack_ext.training.settings import TrainSettings, train_settings
from textattack_ext.validity import Gates

REPEATS, TEXTS, SENTENCES, CANDIDATES = 3, 1024, 32, 48
TESTS = [f"tests/unit/{folder}" for folder in ("models", "training", "validity")]
Work = Callable[[], Any]


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("There is no CUDA GPU here.")
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q", *TESTS], cwd=ROOT, env=offline)
    if tests.returncode:
        sys.exit(tests.returncode)
    lines = measure()
    print("\n".join(lines))
    write_section("gpu.py", lines, SPEED_PAGE)


def measure() -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        victim, gates = real_sizes.distilbert(), real_sizes.gates(Path(scratch, "encoder"))
        policy = real_sizes.save_flan_t5_small(Path(scratch, "policy"))
        paraphraser = Paraphraser.load(policy)
        rows = [
            *scoring(victim),
            *decoding(paraphraser),
            attacking(paraphraser, gates, victim),
            training(policy, gates, "default"),
            training(policy, gates, "paper"),
        ]
    return [
        f"{torch.cuda.get_device_name()}, torch {torch.__version__}, transformers "
        f"{transformers.__version__}. Seconds: the median of {REPEATS}, with the range.",
        "",
        *table(["Work", "Before", "Seconds", "After", "Seconds", "Ratio"], rows),
    ]


def compare(work: str, before: tuple[str, Work], after: tuple[str, Work]) -> list[str]:
    """The two take turns, after a round that warms them up."""
    rounds = [[seconds(own) for _, own in (before, after)] for _ in range(1 + REPEATS)]
    slow, fast = zip(*rounds[1:], strict=True)
    ratio = f"{statistics.median(slow) / statistics.median(fast):.1f}×"
    row = [work, before[0], median_and_range(slow), after[0], median_and_range(fast), ratio]
    print(*row, file=sys.stderr)
    return row


def seconds(work: Work) -> float:
    torch.cuda.synchronize()
    started = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - started


def scoring(model: Classifier) -> list[list[str]]:
    texts = real_sizes.sentences(TEXTS)

    @torch.no_grad()
    def as_the_stock_wrapper() -> None:
        for start in range(0, TEXTS, 32):
            some = texts[start : start + 32]
            inputs = model.tokenizer(some, padding="max_length", return_tensors="pt")
            model.model(**inputs.to(model.model.device)).logits.cpu()

    exact, mixed = partial(model, texts), partial(model, texts, mixed=True)
    return [
        compare(
            f"Victim, {TEXTS:,} texts", ("Padded to 512", as_the_stock_wrapper), ("Ours", exact)
        ),
        compare(f"Surrogate, {TEXTS:,} texts", ("float32", exact), ("TF32", mixed)),
    ]


def decoding(paraphraser: Paraphraser) -> list[list[str]]:
    sentences = real_sizes.sentences(SENTENCES)
    few = sentences[: SENTENCES // 4]

    def generate(**options: Any) -> None:
        paraphraser.precision = "auto"
        for prompt in filter(None, map(paraphraser.prompt, few)):
            with paraphraser.autocast():
                paraphraser.model.generate(
                    torch.tensor([prompt.source], device=paraphraser.model.device),
                    num_return_sequences=CANDIDATES,
                    max_new_tokens=prompt.max_tokens,
                    **options,
                )

    def ours(own: list[str], decoder: str, at_once: int, precision: str = "auto") -> Work:
        def work() -> None:
            paraphraser.precision = precision
            list(in_flight(lambda _, s: paraphraser(s, decoder=decoder), own, range(at_once)))

        return work

    beams = partial(generate, num_beams=CANDIDATES)
    samples = partial(generate, do_sample=True, top_p=0.95, top_k=0)
    together = ours(sentences, "beam", SENTENCES)
    return [
        compare(
            f"48 beams, {len(few)} sentences",
            ("`generate`", beams),
            ("Ours, in flight", ours(few, "beam", len(few))),
        ),
        compare(
            f"48 samples, {len(few)} sentences",
            ("`generate`", samples),
            ("Ours, in flight", ours(few, "sampling", len(few))),
        ),
        compare(
            f"48 beams, {SENTENCES} sentences in flight",
            ("float32", ours(sentences, "beam", SENTENCES, "float32")),
            ("bfloat16", together),
        ),
    ]


def attacking(paraphraser: Paraphraser, gates: Gates, victim: Classifier) -> list[str]:
    def attack(own_gates: Gates, sentence: str) -> None:
        """The model calls of `rl-paraphrase^mode='paper'` against a victim that holds."""
        rewrites = paraphraser(sentence)
        for start in range(0, len(rewrites), 12):
            own_gates.check(sentence, rewrites[start : start + 12])
            for rewrite in rewrites[start : start + 12]:
                victim([rewrite])

    def run(at_once: int) -> None:
        runners = [gates.with_own_cache() for _ in range(at_once)]
        list(in_flight(attack, real_sizes.sentences(SENTENCES), runners))

    return compare(
        f"Beams, gates and victim, {SENTENCES} sentences",
        ("One at a time", partial(run, 1)),
        (f"{SENTENCES} in flight", partial(run, SENTENCES)),
    )


def training(start: str, gates: Gates, preset: str) -> list[str]:
    def updates(settings: TrainSettings) -> Work:
        group = ProcessGroup()
        group.replica = Replica(policy := Policy(settings), gates, gates)
        tokens = policy.paraphraser.tokenizer(real_sizes.sentences(settings.batch_size)).input_ids
        episodes = [
            Episode(t, [Sample(t)] * settings.samples, [1.0] * settings.samples, 0) for t in tokens
        ]
        loss_of = partial(reinforce_loss, settings=settings)
        return lambda: [group.update(episodes, loss_of, settings.learning_rate) for _ in range(5)]

    before, after = (
        (precision, updates(train_settings(preset, policy=start, precision=precision)))
        for precision in ("float32", "bfloat16")
    )
    return compare(f"5 updates, `{preset}` preset", before, after)


if __name__ == "__main__":
    main()

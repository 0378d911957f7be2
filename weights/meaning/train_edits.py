"""Trains the edit network: one pass over each stage's graded edits and attack finds."""

import random
import time
from collections import Counter
from pathlib import Path

import numpy as np
import peft
import torch
import transformers
from tqdm import tqdm

from textattack_ext.models.edit_network import GRADES, EditNetwork, Row, rows_of
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.validity.meaning.features import FEATURES, lexical_features
from weights.meaning import corpus

BASE = "FacebookAI/roberta-base"
_RANK = 16
_LORA_RATE, _HEAD_RATE, _WARMUP_STEPS = 4e-4, 1e-3, 40
_CHECKPOINT_SECONDS = 120
# These stages hold only xai-greybox's offers, so earlier sentences keep the flips in mind.
_REPLAYED = {3: 500, 4: 120}

Sentences = list[tuple[str, list[corpus.Graded]]]
Batch = tuple[Row, np.ndarray, list[int]]


def sentences_of(stage: int) -> Sentences:
    """Lattice alternatives are all valid, so they join only sentences that have other grades."""
    rng, lattices, found = random.Random(stage), corpus.lattice_edits(), []
    for sentence, edits in corpus.graded_edits(f"edits-{stage}.jsonl").items():
        valid = lattices.get(sentence, [])
        edits = edits + rng.sample(
            valid, min(len(valid), len(edits) // (6 if stage in _REPLAYED else 3))
        )
        edits += list(corpus.joined(sentence, edits, rng))
        found.append((sentence, edits + list(corpus.damaged(sentence, rng) if stage else ())))
    if stage in _REPLAYED:
        earlier = [
            sentence for before in range(min(_REPLAYED)) for sentence in sentences_of(before)
        ]
        found += rng.sample(earlier, _REPLAYED[stage])
    elif stage:
        found += corpus.graded_edits(f"attack-{stage}.jsonl").items()
    found = [(sentence, edits) for sentence, edits in found if not corpus.is_held_out(sentence)]
    random.Random(stage).shuffle(found)
    return found


class Batcher:
    def __init__(self) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
        self._lattices = corpus.lattice_edits()

    def __call__(self, sentences: Sentences) -> list[Batch]:
        changed = [
            (sentence, {c: e.grade for e in edits if (c := corpus.as_change(sentence, e))})
            for sentence, edits in sentences
        ]
        changed = [(sentence, grades) for sentence, grades in changed if grades]
        wordings = [[(s[a:b], new) for a, b, new in grades] for s, grades in changed]
        features = np.concatenate(
            [
                lexical_features(own, self._own_alternatives(sentence))
                for (sentence, _), own in zip(changed, wordings, strict=True)
            ]
        )
        labels = [GRADES.index(grade) for _, grades in changed for grade in grades.values()]
        batches, start = [], 0
        for row in rows_of(self._tokenizer, [(s, list(grades)) for s, grades in changed]):
            end = start + len(row.replaced)
            batches.append((row, features[start:end], labels[start:end]))
            start = end
        return batches

    def _own_alternatives(self, sentence: str) -> Counter[tuple[str, str]]:
        return corpus.wordings(sentence, self._lattices.get(sentence, []))


def new_network() -> tuple[peft.PeftModel, EditNetwork]:
    torch.manual_seed(0)
    lora = peft.LoraConfig(
        r=_RANK,
        lora_alpha=2 * _RANK,
        target_modules=r"roberta\.encoder\..*\.(query|key|value|dense)",
    )
    adapted = peft.get_peft_model(transformers.AutoModelForMaskedLM.from_pretrained(BASE), lora)
    return adapted, EditNetwork(adapted.roberta, FEATURES).to(best_device())


@torch.no_grad()
def standardise(network: EditNetwork, batches: list[Batch]) -> None:
    states = []
    for row, _, _ in batches:
        own, old, new = network.eval().encode(row)
        states.append(own[(old + new).any(dim=0)])
    network.head.spread, network.head.mean = torch.std_mean(torch.cat(states), dim=0)


def train(network: EditNetwork, batches: list[Batch], rate: float, checkpoint: Path) -> None:
    """One pass, at this share of the full learning rate. It resumes from `checkpoint`."""
    lora = [p for p in network.encoder.parameters() if p.requires_grad]
    groups = [(lora, _LORA_RATE), (list(network.head.parameters()), _HEAD_RATE)]
    optimizer = torch.optim.AdamW([{"params": group} for group, _ in groups], fused=True)
    done, saved_at = 0, time.monotonic()
    if checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["network"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]
    # The encoder sees a sentence too seldom to need its dropout, which is slow on a CPU.
    network.eval().head.train()
    recent = 1.3
    for step in (progress := tqdm(range(done, len(batches)), checkpoint.stem, mininterval=20)):
        share = rate * min((step + 1) / _WARMUP_STEPS, 1, 1.5 * (1 - step / len(batches)))
        for group, (_, peak) in zip(optimizer.param_groups, groups, strict=True):
            group["lr"] = share * peak
        row, features, labels = batches[step]
        logits = network(row, features)
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(labels).to(logits.device))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        recent += 0.02 * (loss.item() - recent)
        progress.set_postfix(loss=f"{recent:.3f}", refresh=False)
        if step + 1 == len(batches) or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            trained = {k: v for k, v in network.state_dict().items() if "lora" in k or "head." in k}
            state = {"network": trained, "optimizer": optimizer.state_dict(), "done": step + 1}
            torch.save(state, checkpoint.with_suffix(".tmp"))
            checkpoint.with_suffix(".tmp").replace(checkpoint)
            saved_at = time.monotonic()

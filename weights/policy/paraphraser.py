"""The first step: teach a Flan-T5 to reword, with no victim in sight."""

import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from tqdm import tqdm

from textattack_ext.config import BASE_POLICY
from textattack_ext.models.decoding.tree import tree_logits
from textattack_ext.models.runtime.batching import plan_batches
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.training.checkpoint import FILE, Checkpoint
from weights.policy import corpus

_BATCH, _WARMUP_STEPS, _CHECKPOINT_SECONDS = 8, 10, 120
_INPUT_RATE, _OUTPUT_RATE = 1e-3, 8e-3
_RANK, _STEPS = 48, 2400


def train(work: Path) -> Any:
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE_POLICY)
    lora = peft.LoraConfig(
        task_type="SEQ_2_SEQ_LM", r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear"
    )
    base = transformers.AutoModelForSeq2SeqLM.from_pretrained(BASE_POLICY)
    model = peft.get_peft_model(base, lora).to(best_device()).eval()
    groups = []
    for layer in model.modules():
        if isinstance(layer, peft.tuners.lora.Linear):
            # T5's layers differ in scale by a factor of thirty.
            rate = _OUTPUT_RATE * layer.weight.std().item()
            groups.append({"params": layer.lora_A.parameters(), "peak": _INPUT_RATE})
            groups.append({"params": layer.lora_B.parameters(), "peak": rate})
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    sentences = corpus.sentences()
    batches = plan_batches([len(s.text) for s in sentences], _BATCH, epochs=2, seed=0)[:_STEPS]

    work.mkdir(parents=True, exist_ok=True)
    checkpoint, saved_at = Checkpoint(work / FILE, "paraphraser"), time.monotonic()
    recent = 1.6
    for step in (bar := tqdm(range(checkpoint.restore(model, optimizer), len(batches)))):
        share = min((step + 1) / _WARMUP_STEPS, 1, 1.5 * (1 - step / len(batches)))
        for group in optimizer.param_groups:
            group["lr"] = share * group["peak"]
        rng = random.Random(step)
        batch = [corpus.targets(sentences[at], tokenizer, rng) for at in batches[step]]
        (loss := weighted_loss(model, batch)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        recent += 0.02 * (loss.item() - recent)
        bar.set_postfix(loss=f"{recent:.3f}", refresh=False)
        if step + 1 == len(batches) or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            checkpoint.save(model, optimizer, step + 1)
            saved_at = time.monotonic()
    return model


def weighted_loss(model: Any, batch: Sequence[corpus.Targets]) -> torch.Tensor:
    logits = tree_logits(model, [t.source for t in batch], [t.tree for t in batch])
    nodes, tokens, weights, first = [], [], [], 0
    for targets in batch:
        nodes += [first + node for node, _ in targets.weights]
        tokens += [token for _, token in targets.weights]
        weights += targets.weights.values()
        first += len(targets.tree.tokens)
    shares = logits.new_tensor(weights) / sum(weights)
    return -(logits.log_softmax(dim=1)[nodes, tokens] * shares).sum()

"""Fine-tune a classifier, in full or as a LoRA adapter."""

import hashlib
import json
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.metrics import matthews_corrcoef
from tqdm import tqdm

from textattack_ext.config import FitSettings
from textattack_ext.data import Example, read_examples
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.runtime import loading
from textattack_ext.models.runtime.batching import pad, padding_id, plan_batches, tokenize
from textattack_ext.models.runtime.devices import has_bfloat16, place, using_device
from textattack_ext.training.checkpoint import FILE, SCRATCH, Checkpoint

CHECKPOINT_SECONDS = 120
_VALIDATION_SHARE = 0.1
_WARMUP_SHARE = 0.06


@dataclass(frozen=True)
class FitResult:
    classes: tuple[str, ...]
    training_examples: int
    validation_examples: int
    accuracy: float
    matthews_correlation: float


def fit(
    base: str,
    data: str | Path,
    out: str | Path,
    *,
    validation: str | Path | None = None,
    classes: Sequence[str] | None = None,
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    label_map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    settings: FitSettings | None = None,
    device: str | None = None,
) -> FitResult:
    """Train on `data` and save to `out`. After an interruption, the same call resumes."""
    settings, out = settings or FitSettings(), Path(out)
    _refuse_to_overwrite(out)
    reading: dict[str, Any] = {"text_columns": text_columns, "label_column": label_column}
    reading["encoding"] = encoding
    table = read_examples(data, classes=classes, label_map=label_map, **reading)
    if validation is None:
        training, held_out = _hold_out(table.examples, settings.seed)
    else:
        training = list(table.examples)
        # Read by itself, a file that lacks the last class could not show that labels count from 1.
        known = {**(label_map or {}), **{e.file_label: table.classes[e.label] for e in training}}
        checked = read_examples(validation, classes=table.classes, label_map=known, **reading)
        held_out = list(checked.examples)
    if unseen := set(range(len(table.classes))) - {example.label for example in training}:
        raise InputError(f"{data} has no example of the class {table.classes[min(unseen)]!r}.")

    with using_device(device):
        model, tokenizer = _prepare_model(base, table.classes, settings)
    out.mkdir(parents=True, exist_ok=True)
    identity = repr((base, settings, table.classes, [(e.text, e.label) for e in training]))
    checkpoint = Checkpoint(out / FILE, hashlib.sha256(identity.encode()).hexdigest())
    predictions = _train(model, tokenizer, training, held_out, settings, checkpoint)

    labels = [example.label for example in held_out]
    result = FitResult(
        classes=table.classes,
        training_examples=len(training),
        validation_examples=len(held_out),
        accuracy=float(np.mean(predictions == labels)),
        matthews_correlation=float(matthews_corrcoef(labels, predictions)),
    )
    model.save_pretrained(out)
    if settings.adapter:
        (out / "README.md").unlink(missing_ok=True)  # PEFT's blank model card
    else:
        tokenizer.save_pretrained(out)
    manifest = {"format_version": loading.MANIFEST_VERSION, "base": base}
    # An adapter has no config of its own to keep this in.
    manifest["pad_token_id"] = model.config.pad_token_id
    manifest |= {"settings": asdict(settings), **asdict(result)}
    (out / loading.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    checkpoint.delete()
    return result


def _train(
    model: Any,
    tokenizer: Any,
    training: list[Example],
    held_out: list[Example],
    settings: FitSettings,
    checkpoint: Checkpoint,
) -> np.ndarray:
    """Run the remaining steps, and return the final predictions for `held_out`."""
    classifier = Classifier(model, tokenizer)
    limit = min(settings.max_length, classifier.token_limit)
    rows = tokenize(tokenizer, [example.text for example in training], limit)
    lengths = [len(row["input_ids"]) for row in rows]
    plan = plan_batches(lengths, settings.batch_size, settings.epochs, settings.seed)
    steps_per_epoch = len(plan) // settings.epochs
    peak_rate = settings.learning_rate or (5e-4 if settings.adapter else 5e-5)
    warmup = math.ceil(_WARMUP_SHARE * len(plan))
    trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trainable, lr=peak_rate, weight_decay=0.01, fused=True)

    def predict() -> np.ndarray:
        model.eval()
        return classifier([example.text for example in held_out]).argmax(axis=1)

    done, saved_at = checkpoint.restore(model, optimizer), time.monotonic()
    progress = tqdm(range(done, len(plan)), "fit", initial=done, total=len(plan), unit="batch")
    for step in progress:
        # Seeding each step lets a resumed run repeat the dropout of an unbroken one.
        torch.manual_seed(settings.seed * len(plan) + step)
        rate = min((step + 1) / warmup, (len(plan) - step) / max(1, len(plan) - warmup))
        optimizer.param_groups[0]["lr"] = peak_rate * min(1.0, rate)
        inputs = pad(tokenizer, [rows[index] for index in plan[step]], model.device, model=model)
        labels = torch.tensor([training[index].label for index in plan[step]], device=model.device)
        with torch.autocast(model.device.type, torch.bfloat16, has_bfloat16(model.device)):
            loss = torch.nn.functional.cross_entropy(model.train()(**inputs).logits, labels)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trainable, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)

        finished = step + 1 == len(plan)
        if finished or time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            checkpoint.save(model, optimizer, step + 1)
            saved_at = time.monotonic()
        if (step + 1) % steps_per_epoch == 0 and not finished:
            accuracy = np.mean(predict() == [example.label for example in held_out])
            tqdm.write(f"Epoch {(step + 1) // steps_per_epoch}: validation accuracy {accuracy:.1%}")
    return predict()


def _refuse_to_overwrite(out: Path) -> None:
    if not out.exists() or (out / FILE).exists():
        return
    # A run killed during its first save leaves the scratch folder alone.
    if not out.is_dir() or any(path.name != SCRATCH for path in out.iterdir()):
        raise InputError(f"{out} already exists and is not empty. Choose another --out.")


def _hold_out(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """A tenth of each class for validation, and the rest for training."""
    random = np.random.default_rng(seed)
    held: set[int] = set()
    for label in sorted({example.label for example in examples}):
        members = [index for index, example in enumerate(examples) if example.label == label]
        count = min(math.ceil(_VALIDATION_SHARE * len(members)), len(members) - 1)
        held.update(random.choice(members, count, replace=False))
    if not held:
        raise InputError("Every class has one example, so none is left to validate on.")
    training = [example for index, example in enumerate(examples) if index not in held]
    return training, [examples[index] for index in sorted(held)]


def _prepare_model(base: str, classes: Sequence[str], settings: FitSettings) -> tuple[Any, Any]:
    torch.manual_seed(settings.seed)
    source = loading.as_base(base)
    with loading.loading(base, "--base"):
        if loading.adapter_base(source):
            raise ValueError("It is an adapter, not a whole model.")
        tokenizer = loading.load_tokenizer(source)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            source,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            **loading.label_config(list(classes)),
        )
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    if padding_id(model) is None:
        model.config.pad_token_id = tokenizer.pad_token_id
    if settings.adapter:
        with loading.loading(base, "--base"):
            from peft import LoraConfig, get_peft_model

        # What sits on top of the encoder may be newly initialised, so it is saved whole.
        head = [name for name, part in model.named_children() if part is not model.base_model]
        head = [name for name in head if list(getattr(model, name).parameters())]
        head += ["pooler"] if getattr(model.base_model, "pooler", None) else []
        lora = LoraConfig(
            task_type="SEQ_CLS",
            r=settings.adapter_rank,
            lora_alpha=2 * settings.adapter_rank,
            lora_dropout=0.05,
            target_modules=[
                name
                for name, part in model.named_modules()
                if type(part).__name__ in ("Linear", "Conv1D")
                and not set(name.split(".")) & set(head)
            ],
            modules_to_save=head,
        )
        model = get_peft_model(model, lora)
    return place(model), tokenizer

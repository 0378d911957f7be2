"""Rebuild the bundled policy. It takes about two hours on one CPU core, and resumes.

    python -m weights.policy.train DATA FILM_MODEL WORK [OUT]

DATA holds rotten_tomatoes/ and banking77/. FILM_MODEL is a sentiment classifier of film reviews,
such as the benchmarks' `plain`. The paraphraser, before policy gradient, is kept in WORK.
"""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from textattack_ext.config import ASSETS, BRANCHING, SURROGATE_PRESETS
from textattack_ext.models.runtime.loading import MANIFEST, MANIFEST_VERSION, read_manifest
from textattack_ext.training.settings import train_settings
from textattack_ext.training.train import train
from weights.policy import corpus, paraphraser
from weights.policy.victims import Victims

_STEPS = 320
_WEIGHTS, _CONFIG = "adapter_model.safetensors", "adapter_config.json"


def main(data: Path, film_model: Path, work: Path, out: Path = ASSETS / "policy") -> None:
    torch.set_flush_denormal(True)  # they make a CPU many times slower
    start, trained = work / "paraphraser", work / "policy"
    if not read_manifest(str(start)):
        paraphraser.train(work / "checkpoint").half().save_pretrained(start)
        manifest = {"prefix": corpus.PREFIX, "decoder": BRANCHING}
        write_manifest(start, {"format_version": MANIFEST_VERSION} | manifest)
    if not read_manifest(str(trained)):
        victims = Victims(data, str(film_model))
        if not (texts := work / "texts.csv").exists():
            victims.examples().to_csv(texts, index=False)
        changes = {"steps": _STEPS, "validate_every": _STEPS, "minutes": None}
        settings = train_settings(policy=str(start), validation_examples=60, **changes)
        train(victims, texts, trained, classes=victims.classes, settings=settings)
    ship(trained, out)


def ship(trained: Path, out: Path) -> None:
    """In half precision, which halves the size. It is loaded into float32."""
    weights = {name: weight.half() for name, weight in load_file(trained / _WEIGHTS).items()}
    save_file(weights, out / _WEIGHTS)
    (out / _CONFIG).write_bytes((trained / _CONFIG).read_bytes())
    manifest = read_manifest(str(trained))
    manifest["settings"]["policy"] = "paraphraser"
    # Named, so that a benchmark does not take it for an independent judge.
    write_manifest(out, manifest | {"surrogates": [SURROGATE_PRESETS["default"][0].model]})


def write_manifest(folder: Path, manifest: dict[str, object]) -> None:
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""What went into a run: enough to cite it, and to refuse to mix it with another."""

import dataclasses
import hashlib
import json
import os
import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from textattack_ext.benchmark.names import split_options
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.config import BUNDLED_POLICY
from textattack_ext.data import Table
from textattack_ext.errors import InputError
from textattack_ext.models.paraphraser import policy_location
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.models.runtime.digests import weights_digest
from textattack_ext.results.manifest import Manifest, RunSettings, model_name
from textattack_ext.victims.digests import digest
from textattack_ext.victims.loading import local_path

# `constraints` is stored among the gates. The others may change when a run is resumed.
_NOT_STORED = ("constraints", "judge", "timeout", "device", "in_flight", "workers", "ray_address")
_PACKAGES = (
    "textattack-ext",
    "textattack",
    "torch",
    "transformers",
    "sentence-transformers",
    "lime",
    "nltk",
    "numpy",
)


def stored_settings(settings: BenchmarkSettings) -> RunSettings:
    names = [field.name for field in dataclasses.fields(settings)]
    plain = {name: getattr(settings, name) for name in names if name not in _NOT_STORED}
    floor = settings.gates.similarity_floor
    plain["gates"] = dataclasses.asdict(settings.gates) | {"min_similarity": floor}
    plain["victim"] = model_name(settings.victim)
    return RunSettings.model_validate_json(json.dumps(plain, default=str))


def digests(settings: BenchmarkSettings, table: Table) -> dict[str, str]:
    """Of the data, the victim's weights, and each local file that the settings name."""
    found = file_digests(settings)
    if weights := weights_digest(settings.victim):
        found["the victim"] = weights
    rows = hashlib.sha256()
    for row in table.rows:
        rows.update(ascii((row.id, row.text, row.label)).encode())
    return found | {str(settings.data): rows.hexdigest()}


def gate_models(settings: BenchmarkSettings) -> list[str]:
    gates = dataclasses.asdict(settings.gates)
    return [str(name) for key, name in gates.items() if key.endswith("_model") and name]


def file_digests(settings: BenchmarkSettings) -> dict[str, str]:
    named: list[Any] = [settings.victim, settings.policy, settings.synonyms, *settings.surrogates]
    named += [*settings.transfer_to, *gate_models(settings)]
    for name, options in map(split_options, settings.attacks):
        named.append(name if ".py" in name else None)
        for key in ("policy", "synonyms", "surrogates", "masked_lm"):
            named += value if isinstance(value := options.get(key), list | tuple) else [value]
    # The data, which may also serve as a surrogate, is known by its rows.
    paths = {str(name): local_path(name) for name in named if str(name) != str(settings.data)}
    return {name: digest(path) for name, path in paths.items() if path}


def model_revisions(names: Iterable[str]) -> dict[str, str]:
    """The hub commit of each model that came from the hub, and the bundled policy's digest."""
    from huggingface_hub import try_to_load_from_cache

    revisions = {}
    for name in sorted(set(names)):
        if name == policy_location(BUNDLED_POLICY):
            revisions["the bundled policy"] = digest(Path(name))
        elif not Path(name).expanduser().exists() and re.fullmatch(r"[\w.-]+(/[\w.-]+)?", name):
            config = try_to_load_from_cache(name, "config.json")
            if isinstance(config, str):
                revisions[name] = Path(config).parent.name
    return revisions


def versions(settings: BenchmarkSettings) -> dict[str, str]:
    if settings.uses_ray:
        device = f"{settings.workers} Ray workers"
    elif best_device().type == "cuda":
        device = torch.cuda.get_device_name(best_device())
    else:
        device = f"{os.cpu_count()} {platform.machine()} CPU cores"
    return {name: version(name) for name in _PACKAGES} | {
        "python": platform.python_version(),
        "device": device,
    }


def refuse_other_machine(settings: BenchmarkSettings, manifest: Manifest) -> None:
    """A worker must have the very files, models and release with which the run began."""
    expected = manifest.digests | manifest.models | manifest.versions
    found = file_digests(settings) | {"textattack-ext": version("textattack-ext")}
    found |= model_revisions([*manifest.models, policy_location(BUNDLED_POLICY)])
    for name, here in found.items():
        if expected.get(name, here) != here:
            raise InputError(f"This machine has another version of {name}.")

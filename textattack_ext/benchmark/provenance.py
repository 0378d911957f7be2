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
from textattack_ext.victims.digests import digest, weights_digest
from textattack_ext.victims.loading import local_path

_FREE_TO_CHANGE = ("judge", "device", "in_flight", "workers", "ray_address")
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


def identity(settings: BenchmarkSettings, table: Table) -> dict[str, Any]:
    """The settings, and a digest of the data and of each local file that they name."""
    names = [field.name for field in dataclasses.fields(settings)]
    plain = {name: getattr(settings, name) for name in names if name not in _FREE_TO_CHANGE}
    plain["gates"] = dataclasses.asdict(settings.gates)
    if not isinstance(victim := settings.victim, str | Path):
        plain["victim"] = getattr(victim, "__qualname__", type(victim).__qualname__)
    digests = file_digests(settings)
    if weights := weights_digest(victim):
        digests["the victim"] = weights
    rows = hashlib.sha256()
    for row in table.rows:
        rows.update(ascii((row.id, row.text, row.label)).encode())
    digests[str(settings.data)] = rows.hexdigest()
    return json.loads(json.dumps({"settings": plain, "digests": digests}, default=str))


def file_digests(settings: BenchmarkSettings) -> dict[str, str]:
    named: list[Any] = [settings.victim, settings.policy, settings.synonyms, *settings.surrogates]
    named += [
        *settings.transfer_to,
        *(v for k, v in dataclasses.asdict(settings.gates).items() if k.endswith("_model")),
    ]
    for name, options in map(split_options, settings.attacks):
        named.append(name if ".py" in name else None)
        for key in ("policy", "synonyms", "surrogates", "masked_lm"):
            named += value if isinstance(value := options.get(key), list | tuple) else [value]
    # The data, which may also serve as a surrogate, is known by its rows.
    paths = {str(name): local_path(name) for name in named if str(name) != str(settings.data)}
    return {name: digest(path) for name, path in paths.items() if path}


def refuse_changes(earlier: dict[str, Any], now: dict[str, Any], out: Path) -> None:
    """Compare each section of `now` with the manifest of the run that is in the folder."""
    for section, values in now.items():
        for key, value in values.items():
            if earlier[section].get(key, value) != value:
                what = (
                    f"{key} = {earlier[section][key]!r}"
                    if section == "settings"
                    else f"another version of {key}"
                )
                raise InputError(
                    f"{out} holds a run with {what}. Repeat that run, or choose another --out."
                )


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


def refuse_other_machine(settings: BenchmarkSettings, manifest: dict[str, Any]) -> None:
    """A worker must have the very files, models and release with which the run began."""
    expected = manifest["digests"] | manifest["models"] | manifest["versions"]
    found = file_digests(settings) | {"textattack-ext": version("textattack-ext")}
    found |= model_revisions([*manifest["models"], policy_location(BUNDLED_POLICY)])
    for name, own in found.items():
        if expected.get(name, own) != own:
            raise InputError(f"This machine has another version of {name}.")

"""A benchmark's options, from Python, flags or a TOML preset."""

import dataclasses
import importlib.util
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from textattack_ext.benchmark.names import expand_attacks
from textattack_ext.config import DEFAULT_QUERY_BUDGET, GateSettings, gate_settings
from textattack_ext.data.labels import checked_classes
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError, require_choice, require_count
from textattack_ext.options import as_label_map, as_names, as_seconds
from textattack_ext.results.records import Answers

_LISTS = ("surrogates", "transfer_to", "classes", "text_columns", "protect", "keep_words")


@dataclass(frozen=True, kw_only=True)
class BenchmarkSettings:
    """Each field is the flag of the same name. A list may also be one comma-separated string."""

    # A name as on the command line, or the model itself: a function, wrapper or fitted pipeline.
    victim: Any
    data: str | Path
    attacks: Sequence[str] = ("xai-greybox", "rl-paraphrase", "stock-phrases", "surface-noise")
    # -1 takes every row.
    num_examples: int = 100
    query_budget: int = DEFAULT_QUERY_BUDGET
    seed: int = 0
    # Passed to each attack that has the option and does not set it itself.
    surrogates: Sequence[str] = ()
    policy: str | None = None
    synonyms: str | Path | None = None
    # None is the folder's earlier judge, if it has one. "none" runs no judge in any case.
    judge: str | None = None
    transfer_to: Sequence[str] = ()
    classes: Sequence[str] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)
    text_columns: Sequence[str] = ()
    label_column: str | None = None
    encoding: str | None = None
    # What the victim returns. None reads that from its config, or else from its answers.
    answers: str | None = None
    source_class: str | int | None = None
    target_class: str | int | None = None
    protect: Sequence[str] = ()
    keep_words: Sequence[str] = ()
    # Replaces that field of `gates`.
    constraints: str | None = None
    gates: GateSettings = field(default_factory=GateSettings)
    # These choose how the work is done, so a run may be resumed with others.
    timeout: float | None = None
    device: str | None = None
    # None is 32 on a GPU. On a CPU it is 8 for a transformers or scikit-learn victim, and else 1.
    in_flight: int | None = None
    workers: int = 1
    ray_address: str | None = None

    def __post_init__(self) -> None:
        require_count("--query-budget", self.query_budget)
        require_count("--seed", self.seed, minimum=0)
        if self.num_examples != -1:
            require_count("--num-examples", self.num_examples)
        require_count("--workers", self.workers)
        if self.in_flight is not None:
            require_count("--in-flight", self.in_flight)
        as_seconds(self.timeout)
        if self.answers is not None:
            require_choice("--answers", self.answers, get_args(Answers))
        if str(self.ray_address).startswith("ray://"):
            raise InputError(
                "--ray-address takes HOST:PORT or auto, on a machine of the cluster. "
                "Ray Client (ray://) cannot stream rows back."
            )
        if self.uses_ray and self.device not in (None, "cpu", "cuda"):
            raise InputError("Ray gives each worker its GPU, so --device is cpu or cuda.")
        if self.uses_ray and not importlib.util.find_spec("ray"):
            raise InputError("Workers need Ray. Install this package with its [ray] extra.")
        tidied: dict[str, Any] = {name: as_names(name, getattr(self, name)) for name in _LISTS}
        tidied["attacks"] = expand_attacks(self.attacks)
        tidied["label_map"] = as_label_map(self.label_map)
        if self.constraints is not None:
            tidied["gates"] = dataclasses.replace(self.gates, constraints=self.constraints)
        for name, value in tidied.items():
            object.__setattr__(self, name, value)
        if self.classes:
            checked_classes(self.classes)

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(self.text_columns, self.label_column, self.label_map, self.encoding)

    @property
    def sample_size(self) -> int | None:
        return None if self.num_examples == -1 else self.num_examples

    @property
    def uses_ray(self) -> bool:
        return self.workers > 1 or self.ray_address is not None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "BenchmarkSettings":
        """From a preset's keys, where `gates` is a table of a `preset` and fields that differ."""
        known = [entry.name for entry in dataclasses.fields(cls)]
        if unknown := set(options) - set(known):
            raise InputError(
                f"There is no option {min(unknown)!r}. The options are: {', '.join(known)}."
            )
        if missing := [f"--{name}" for name in ("victim", "data") if not options.get(name)]:
            raise InputError(f"Pass {' and '.join(missing)}, as flags or in a --preset file.")
        return cls(**{**options, "gates": gate_settings(**options.get("gates", {}))})


def read_preset(path: Path) -> dict[str, Any]:
    try:
        options = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the preset {path}: {error}") from error
    if not isinstance(options.get("gates", {}), dict):
        raise InputError(f'{path}: gates must be a table, such as gates = {{preset = "paper"}}.')
    return {key.replace("-", "_"): value for key, value in options.items()}

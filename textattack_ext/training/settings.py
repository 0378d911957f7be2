"""How `train` fine-tunes a paraphrase policy. This module loads no model library."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from textattack_ext.config import (
    BUNDLED_POLICY,
    DECODERS,
    GATE_PRESETS,
    PAPER_POLICY,
    PRECISIONS,
    GateSettings,
    gate_settings,
)
from textattack_ext.errors import InputError, require_choice, require_count

ESTIMATORS = ("reinforce", "clipped", "rloo")
_MAY_BE_ZERO = ("kl_weight", "valid_reward", "decay_share")
_AT_LEAST = {
    0: ("warm_epochs", "steps", "max_victim_queries", "seed"),
    1: (
        *(
            "adapter_rank",
            "max_source_tokens",
            "max_tokens",
            "batch_size",
            "samples",
            "edits",
            "epochs",
        ),
        *("micro_batch", "validate_every", "validation_examples", "candidates", "early_stop_after"),
    ),
}


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """Where a field may be None, that lifts the limit or switches the step off."""

    # The model to start from: a hub id, a folder, or a policy that `train` saved.
    policy: str = BUNDLED_POLICY
    # False trains every weight. A policy that is already an adapter keeps its rank.
    adapter: bool = True
    adapter_rank: int = 8
    gates: GateSettings = field(default_factory=GateSettings)
    # If set, texts are rewritten whole, and longer ones are left out. The task prefix counts.
    max_source_tokens: int | None = None
    # None allows a rewrite 12 more tokens than its source.
    max_tokens: int | None = None

    # Warm start: supervised epochs on the user's pairs, if there are any.
    warm_epochs: int = 2
    warm_learning_rate: float = 1e-3

    # The reward is multiplier × damage, between 0 and max_reward (η and α of Equation 7).
    # "probability" is the paper's damage; "log-odds" is the root of the share of margin gone.
    damage: str = "log-odds"
    multiplier: float = 10.0
    max_reward: float = 10.0
    # Paid for any rewrite that passes, so that a harmless one is better than a refused one.
    valid_reward: float = 2.0
    # Pay nothing for repetition, padding, stray symbols, truncation or contradiction.
    guard: bool = False
    # Pay more for a rewrite that the policy seldom writes, which keeps its candidates varied.
    rarity_bonus: bool = True
    # β of Equation 4.
    kl_weight: float = 0.4

    estimator: str = "reinforce"
    # For each of `batch_size` texts, an update draws `samples` whole rewrites or, with the
    # branching decoder, `edits` single edits.
    batch_size: int = 8
    samples: int = 4
    edits: int = 24
    # Texts in memory at once. It halves when memory runs out.
    micro_batch: int = 16
    temperature: float = 1.0
    learning_rate: float = 3e-4
    # Over this last share of the run the rate falls to 0, which averages out the rewards' noise.
    decay_share: float = 0.5
    max_gradient_norm: float | None = 1.0
    steps: int | None = 1000
    epochs: int = 20

    # None validates after each epoch.
    validate_every: int | None = 200
    validation_examples: int | None = 100
    # None is the one that the policy names.
    decoder: str | None = None
    candidates: int = 16
    # The validation figure that chooses the policy to keep. Successes are few, and so noisy.
    keep_by: str = "reward"
    # At each validation, set every training text's baseline from its candidates (§3.4).
    # Otherwise the baseline is the text's mean reward when it was last drawn.
    refresh_baselines: bool = False
    # After this many validations, stop at one that is no better than their median.
    early_stop_after: int | None = None

    minutes: float | None = 55.0
    max_victim_queries: int | None = None
    precision: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("estimator", self.estimator, ESTIMATORS)
        require_choice("decoder", self.decoder or "beam", DECODERS)
        require_choice("damage", self.damage, ("log-odds", "probability"))
        require_choice("keep_by", self.keep_by, ("reward", "successes"))
        require_choice("precision", self.precision, PRECISIONS)
        for entry in fields(self):
            name, value, kind = entry.name, getattr(self, entry.name), str(entry.type)
            if value is None and "None" in kind:
                continue
            for minimum in (minimum for minimum, names in _AT_LEAST.items() if name in names):
                require_count(name, value, minimum)
            if "float" in kind and not _is_positive(value, or_zero=name in _MAY_BE_ZERO):
                raise InputError(f"{name} must be a number above 0, not {value!r}.")
            if entry.type in (bool, str) and not isinstance(value, entry.type):
                raise InputError(f"{name} must be a {entry.type.__name__}, not {value!r}.")
        if self.estimator == "rloo" and self.samples < 2:
            raise InputError("The rloo estimator needs at least 2 samples of each text.")


def _is_positive(value: Any, *, or_zero: bool) -> bool:
    is_number = isinstance(value, int | float) and math.isfinite(value)
    return is_number and (value > 0 or (or_zero and value == 0))


TRAIN_PRESETS = {
    "default": TrainSettings(),
    # Tables 6 and 7. Two accumulated batches of 32 make one update.
    "paper": TrainSettings(
        policy=PAPER_POLICY,
        adapter=False,
        gates=GATE_PRESETS["paper"],
        max_source_tokens=32,
        max_tokens=48,
        damage="probability",
        multiplier=35.0,
        valid_reward=0.0,
        rarity_bonus=False,
        batch_size=64,
        samples=1,
        micro_batch=32,
        temperature=1.15,
        learning_rate=1e-4,
        decay_share=0.0,
        max_gradient_norm=None,
        steps=None,
        epochs=100,
        validate_every=None,
        validation_examples=None,
        decoder="beam",
        keep_by="successes",
        candidates=48,
        refresh_baselines=True,
        early_stop_after=8,
        minutes=None,
    ),
}


def train_settings(preset: str = "default", /, **changes: Any) -> TrainSettings:
    """A preset with changes, to its own fields or its gates'. `gates` may name a gate preset."""
    require_choice("preset", preset, TRAIN_PRESETS)
    of_training = {entry.name for entry in fields(TrainSettings)}
    of_gates = {entry.name for entry in fields(GateSettings)}
    if unknown := set(changes) - of_training - of_gates:
        raise InputError(f"There is no setting {min(unknown)!r}. See docs/train.md.")
    gates = changes.pop("gates", preset)
    gates = gates if isinstance(gates, GateSettings) else gate_settings(gates)
    gates = replace(gates, **{name: changes.pop(name) for name in of_gates & set(changes)})
    return replace(TRAIN_PRESETS[preset], gates=gates, **changes)

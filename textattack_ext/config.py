"""Frozen settings, and the models that the defaults and the papers use."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from textattack_ext.errors import InputError, require_choice, require_count, require_share

ASSETS = Path(__file__).parent / "assets"
# A name instead of a path, so that stored settings do not depend on where the package lies.
BUNDLED = "bundled"
DEFAULT_QUERY_BUDGET = 100
MODES = CONSTRAINT_SETS = ("default", "paper")
BRANCHING = "branching"
DECODERS = ("beam", "sampling", "low-diversity", "high-diversity", BRANCHING)
# "auto" is bfloat16 on a GPU that has it. T5 overflows in float16.
PRECISIONS = ("auto", "float32", "bfloat16")
MASKED_LM = "distilbert/distilroberta-base"
BASE_POLICY = "google/flan-t5-small"
BUNDLED_POLICY = "bundled"
PAPER_POLICY = "prithivida/parrot_paraphraser_on_T5"
_SIMILARITY_FLOORS = {"default": 0.5, "paper": 0.8}


@dataclass(frozen=True, kw_only=True)
class GateSettings:
    """The shared constraint set: the gates of the first paper's Table 6, and the meaning gate."""

    # "paper" is the five gates of that table alone, without the meaning gate.
    constraints: str = "default"
    similarity_model: str = "sentence-transformers/paraphrase-MiniLM-L12-v2"
    contradiction_model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    acceptability_model: str = BUNDLED
    # Class indices, read only where the model's config does not name the class.
    contradiction_class: int | None = None
    acceptable_class: int = 1
    max_length_difference: int = 30
    # None is the floor of the chosen `constraints`.
    min_similarity: float | None = None
    min_acceptability: float = 0.5
    max_contradiction: float = 0.2
    # Hold a candidate to its original's own score where the original is unacceptable.
    relative_acceptability: bool = True
    meaning_model: str = BUNDLED
    min_meaning: float = 0.45

    def __post_init__(self) -> None:
        require_count("max_length_difference", self.max_length_difference, minimum=0)
        require_choice("constraints", self.constraints, CONSTRAINT_SETS)
        for name in ("min_similarity", "min_acceptability", "max_contradiction", "min_meaning"):
            value = self.similarity_floor if name == "min_similarity" else getattr(self, name)
            require_share(name, value)

    @property
    def similarity_floor(self) -> float:
        usual = _SIMILARITY_FLOORS[self.constraints]
        return usual if self.min_similarity is None else self.min_similarity


GATE_OPTIONS = frozenset({"preset", *(field.name for field in fields(GateSettings))})
GATE_PRESETS = {
    "default": GateSettings(),
    "paper": GateSettings(
        constraints="paper",
        contradiction_model="howey/electra-small-mnli",
        contradiction_class=2,
        acceptability_model="textattack/albert-base-v2-CoLA",
        relative_acceptability=False,
    ),
}


def gate_settings(preset: str = "default", **changes: Any) -> GateSettings:
    require_choice("preset", preset, GATE_PRESETS)
    if unknown := set(changes) - {field.name for field in fields(GateSettings)}:
        raise InputError(f"There is no option {min(unknown)!r}. See docs/recipes.md.")
    return replace(GATE_PRESETS[preset], **changes)


@dataclass(frozen=True)
class SurrogateSpec:
    """A classifier, or a text-to-text model that answers `prompt` with a class name."""

    model: str
    prompt: str | None = None
    # The model's classes in its own order, where its config does not name them.
    classes: tuple[str, ...] | None = None


_POLAR = ("negative", "positive")
SURROGATE_PRESETS = {
    "default": (
        SurrogateSpec("distilbert/distilbert-base-uncased-finetuned-sst-2-english", classes=_POLAR),
        SurrogateSpec("google-t5/t5-small", "sst2 sentence: {text}", _POLAR),
        SurrogateSpec(
            "google/flan-t5-small",
            "Review: {text}\nIs this review negative or positive?",
            _POLAR,
        ),
    ),
    "paper": tuple(
        SurrogateSpec(f"textattack/{base}-imdb", classes=_POLAR)
        for base in ("bert-base-uncased", "distilbert-base-uncased", "roberta-base")
    ),
}
# The surrogate that compares a text's embedding with those of the victim's class names.
CLASS_NAMES = "class-names"
CLASS_NAME_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Kept for judging: no attack or reward uses it by default.
DEFAULT_JUDGE = "google/flan-t5-base"
NO_JUDGE = "none"


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """How `fit` fine-tunes a classifier."""

    adapter: bool = False
    epochs: int = 2
    # None picks the usual rate: 5e-5 in full, 5e-4 for an adapter.
    learning_rate: float | None = None
    batch_size: int = 32
    max_length: int = 256
    adapter_rank: int = 8
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("epochs", "batch_size", "max_length", "adapter_rank"):
            require_count(name, getattr(self, name))
        require_count("seed", self.seed, minimum=0)
        if self.learning_rate is not None and not self.learning_rate > 0:
            raise InputError(f"learning_rate must be above 0, not {self.learning_rate}.")


def cache_folder() -> Path:
    # TextAttack's own setting comes first; on import it copies it into the other.
    chosen = os.environ.get("TA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or Path.home() / ".cache") / "textattack-ext"


def keep_tensorflow_unloaded() -> None:
    """transformers 4 imports TensorFlow whenever it is installed, as the [use] extra has it."""
    os.environ.setdefault("USE_TF", "0")

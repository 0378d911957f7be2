"""Native TextAttack components, which combine with stock ones."""

from textattack_ext.components.attack import CheckedAttack
from textattack_ext.components.baselines.search import (
    BoundedBeamSearch,
    BoundedIGA,
    BoundedWordSwapWIR,
)
from textattack_ext.components.baselines.transformations import (
    WordEditMaskedLM,
    WordSwapNeighbours,
    WordSwapPaddedMaskedLM,
)
from textattack_ext.components.constraints import (
    ColumnModification,
    RewriteGuard,
    SharedConstraints,
    StopwordModificationAnyCase,
    VictimWindowModification,
    WholeWordModification,
)
from textattack_ext.components.dataset import load_dataset
from textattack_ext.components.goals import SurrogateEnsembleGoal, VictimGoal
from textattack_ext.components.greybox.search import GreyBoxSearch
from textattack_ext.components.greybox.transformations import (
    WordSwapGuarded,
    WordSwapLookalike,
    WordSwapWordNetInContext,
)
from textattack_ext.components.kept_words import KeepWords, keep_words
from textattack_ext.components.noise.bound import NoiseBound
from textattack_ext.components.noise.search import NoiseSearch
from textattack_ext.components.noise.transformation import NoiseInsertion
from textattack_ext.components.paraphrase.search import GenerativeSearch
from textattack_ext.components.paraphrase.transformation import SentenceParaphrase
from textattack_ext.components.phrases.search import PhraseSearch
from textattack_ext.components.phrases.transformation import PhraseInsertion
from textattack_ext.components.victim import Victim

__all__ = [
    "BoundedBeamSearch",
    "BoundedIGA",
    "BoundedWordSwapWIR",
    "CheckedAttack",
    "ColumnModification",
    "GenerativeSearch",
    "GreyBoxSearch",
    "KeepWords",
    "NoiseBound",
    "NoiseInsertion",
    "NoiseSearch",
    "PhraseInsertion",
    "PhraseSearch",
    "RewriteGuard",
    "SentenceParaphrase",
    "SharedConstraints",
    "StopwordModificationAnyCase",
    "SurrogateEnsembleGoal",
    "Victim",
    "VictimGoal",
    "VictimWindowModification",
    "WholeWordModification",
    "WordEditMaskedLM",
    "WordSwapGuarded",
    "WordSwapLookalike",
    "WordSwapNeighbours",
    "WordSwapPaddedMaskedLM",
    "WordSwapWordNetInContext",
    "keep_words",
    "load_dataset",
]

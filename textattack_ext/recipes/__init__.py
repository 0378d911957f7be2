"""The attack recipes, which assemble components and hold no logic."""

from textattack_ext.recipes.baselines import (
    SharedBAE,
    SharedEmbeddingBeam,
    SharedIGA,
    SharedLMBeam,
    SharedLMBeamLarge,
    SharedLMBeamSmall,
    SharedLMEditBeam,
    SharedLMGenetic,
    SharedTextFooler,
)
from textattack_ext.recipes.rl_paraphrase import RlParaphrase
from textattack_ext.recipes.stock_phrases import StockPhrases
from textattack_ext.recipes.surface_noise import SurfaceNoise
from textattack_ext.recipes.xai_greybox import XaiGreybox

__all__ = [
    "RlParaphrase",
    "SharedBAE",
    "SharedEmbeddingBeam",
    "SharedIGA",
    "SharedLMBeam",
    "SharedLMBeamLarge",
    "SharedLMBeamSmall",
    "SharedLMEditBeam",
    "SharedLMGenetic",
    "SharedTextFooler",
    "StockPhrases",
    "SurfaceNoise",
    "XaiGreybox",
]

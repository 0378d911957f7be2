"""Recipe names for TextAttack's command line."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textattack_ext.plugin import command, label_names

BASELINES = {
    "shared-textfooler": "SharedTextFooler",
    "shared-bae": "SharedBAE",
    "shared-iga": "SharedIGA",
    "shared-lm-beam-small": "SharedLMBeamSmall",
    "shared-lm-beam": "SharedLMBeam",
    "shared-lm-beam-large": "SharedLMBeamLarge",
    "shared-lm-genetic": "SharedLMGenetic",
    "shared-lm-edit-beam": "SharedLMEditBeam",
    "shared-embedding-beam": "SharedEmbeddingBeam",
}
RECIPES = {
    "xai-greybox": "XaiGreybox",
    "rl-paraphrase": "RlParaphrase",
    "stock-phrases": "StockPhrases",
    "surface-noise": "SurfaceNoise",
    **BASELINES,
}
AUGMENTERS = ("xai-greybox", "rl-paraphrase", "surface-noise")


class _LazyRecipes:
    """Importing the recipes now would be circular when one of them is importing TextAttack."""

    def __getattr__(self, name: str) -> Any:
        if name not in RECIPES.values():
            raise AttributeError(name)
        return getattr(importlib.import_module("textattack_ext.recipes"), name)


def add_recipes() -> None:
    import textattack
    from textattack import attack_args, augment_args

    if hasattr(textattack.attack_recipes, "ext"):
        return
    textattack.attack_recipes.ext = _LazyRecipes()
    # TextAttack evaluates these values, and other modules hold this very dict.
    attack_args.ATTACK_RECIPE_NAMES.update(
        {name: f"textattack.attack_recipes.ext.{recipe}" for name, recipe in RECIPES.items()}
    )
    # For `textattack list` and the choices of `--recipe`. The command does not evaluate these.
    augment_args.AUGMENTATION_RECIPE_NAMES.update(
        {name: f"textattack_ext.augmentation.RecipeAugmenter({name!r})" for name in AUGMENTERS}
    )
    command.extend(AUGMENTERS)
    label_names.correct_for_our_attacks()


@contextmanager
def stock_device(name: str | None) -> Iterator[None]:
    """Within this block TextAttack's own components use the named device. None changes nothing."""
    from textattack.shared import utils

    before, utils.device = utils.device, name or utils.device
    try:
        yield
    finally:
        utils.device = before

"""The kind of change that each attack makes."""

from pathlib import PurePath

SYNONYMS, REWORDING, FILLERS, NOISE = "synonyms", "rewording", "filler phrases", "noise"
# A baseline's substitute need not be a synonym, so its rate is kept apart from theirs.
BASELINE_SWAPS, OTHER = "baseline word swaps", "other changes"
KINDS = (SYNONYMS, REWORDING, FILLERS, NOISE, BASELINE_SWAPS, OTHER)

_BY_RECIPE = {
    "xai-greybox": SYNONYMS,
    "rl-paraphrase": REWORDING,
    "stock-phrases": FILLERS,
    "surface-noise": NOISE,
}


def kind_of(attack: str) -> str:
    """`attack` is a name as typed, with any `^` options."""
    recipe = attack.partition("^")[0].strip()
    if recipe.endswith(".py"):  # the files in recipes/ are named after their recipes
        recipe = PurePath(recipe).stem.replace("_", "-")
    is_baseline = recipe.startswith("shared-") and ".py" not in recipe
    return _BY_RECIPE.get(recipe, BASELINE_SWAPS if is_baseline else OTHER)

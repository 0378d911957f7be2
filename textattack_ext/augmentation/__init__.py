"""The recipes' transformations and constraints as TextAttack augmenters, with no victim."""

from textattack_ext.augmentation.augmenter import RecipeAugmenter

__all__ = ["RecipeAugmenter"]

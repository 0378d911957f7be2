"""Texts to probabilities, vectors or paraphrases. Nothing here imports TextAttack."""

from textattack_ext.config import keep_tensorflow_unloaded

keep_tensorflow_unloaded()

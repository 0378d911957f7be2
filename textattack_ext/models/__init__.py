"""Texts to probabilities, vectors or paraphrases. Nothing here imports TextAttack."""

import os

from textattack_ext.config import keep_tensorflow_unloaded

keep_tensorflow_unloaded()
# On a CPU, oneDNN and torch's wrapper of it each keep a kernel for their last 1,024 batch shapes.
# Texts come in every length, so that would grow by 600 MB over a run's first examples.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

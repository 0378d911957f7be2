"""Texts to probabilities, vectors or paraphrases. Nothing here imports TextAttack."""

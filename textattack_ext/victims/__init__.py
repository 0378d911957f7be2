"""Whatever a user names as victim, surrogate or judge. Nothing here imports TextAttack."""

"""Fine-tuning. Nothing here imports TextAttack."""

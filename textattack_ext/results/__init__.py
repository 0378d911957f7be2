"""What a benchmark stores, and the statistics over it. Nothing here imports torch."""

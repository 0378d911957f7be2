"""The parts of `rl-paraphrase`."""

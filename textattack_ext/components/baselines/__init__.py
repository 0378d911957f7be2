"""The parts of the `shared-*` recipes."""

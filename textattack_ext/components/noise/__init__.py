"""The surface-noise attack."""

"""Rebuilds the meaning gate. See textattack_ext/assets/meaning/README.md."""

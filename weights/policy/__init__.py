"""Rebuilds the bundled policy. See textattack_ext/assets/policy/README.md."""

"""The one constraint set that every attack's candidates must pass."""

from textattack_ext.validity.gates import Gates, Verdict

__all__ = ["Gates", "Verdict"]

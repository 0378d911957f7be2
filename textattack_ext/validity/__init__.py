"""The five gates that every attack's candidates must pass (first paper, §3.5)."""

from textattack_ext.validity.gates import GATES, Gates, Verdict

__all__ = ["GATES", "Gates", "Verdict"]

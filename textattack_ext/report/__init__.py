"""The terminal table, the page and the export. Nothing here imports torch or TextAttack."""

from textattack_ext.report.exporting import export
from textattack_ext.report.page import report

__all__ = ["export", "report"]

"""Fluency, diversity and label invariance of what attacks find. Importing this loads no torch."""

from textattack_ext.analysis.candidates import (
    CandidateDescription,
    count_clusters,
    describe_candidates,
    distinct_bigrams,
    representatives,
)
from textattack_ext.analysis.sheets import format_votes, read_votes, write_sheet

__all__ = [
    "CandidateDescription",
    "count_clusters",
    "describe_candidates",
    "distinct_bigrams",
    "format_votes",
    "read_votes",
    "representatives",
    "write_sheet",
]

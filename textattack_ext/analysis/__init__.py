"""Validity, fluency and diversity of what attacks find. Importing this loads no torch."""

from textattack_ext.analysis.candidates import (
    CandidateDescription,
    count_clusters,
    describe_candidates,
    distinct_bigrams,
    representatives,
)
from textattack_ext.analysis.sheets import write_sheet
from textattack_ext.analysis.votes import format_votes, read_votes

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

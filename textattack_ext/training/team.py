"""Until train.py imports `distributed`."""

from textattack_ext.training.distributed import ProcessGroup as Team
from textattack_ext.training.distributed import Replica

__all__ = ["Replica", "Team"]

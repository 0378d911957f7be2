"""The attack recipes. Each file assembles components and holds no logic."""

from textattack_ext.recipes.rl_paraphrase import RlParaphrase
from textattack_ext.recipes.shared_bae import SharedBAE
from textattack_ext.recipes.shared_iga import SharedIGA
from textattack_ext.recipes.shared_textfooler import SharedTextFooler
from textattack_ext.recipes.xai_greybox import XaiGreybox

__all__ = ["RlParaphrase", "SharedBAE", "SharedIGA", "SharedTextFooler", "XaiGreybox"]

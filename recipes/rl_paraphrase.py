"""For `textattack attack --attack-from-file recipes/rl_paraphrase.py`."""

from textattack_ext.recipes import RlParaphrase

attack = RlParaphrase.build

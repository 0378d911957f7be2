"""For `textattack attack --attack-from-file recipes/shared_bae.py`."""

from textattack_ext.recipes import SharedBAE

attack = SharedBAE.build

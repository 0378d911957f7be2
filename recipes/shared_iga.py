"""For `textattack attack --attack-from-file recipes/shared_iga.py`."""

from textattack_ext.recipes import SharedIGA

attack = SharedIGA.build

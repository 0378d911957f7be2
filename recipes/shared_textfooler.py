"""For `textattack attack --attack-from-file recipes/shared_textfooler.py`."""

from textattack_ext.recipes import SharedTextFooler

attack = SharedTextFooler.build

"""For `textattack attack --attack-from-file recipes/rl_paraphrase.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import RlParaphrase  # noqa: E402

attack = RlParaphrase.build

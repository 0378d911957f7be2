"""For `textattack attack --attack-from-file recipes/shared_lm_beam_small.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedLMBeamSmall  # noqa: E402

attack = SharedLMBeamSmall.build

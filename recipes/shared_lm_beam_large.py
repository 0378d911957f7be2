"""For `textattack attack --attack-from-file recipes/shared_lm_beam_large.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedLMBeamLarge  # noqa: E402

attack = SharedLMBeamLarge.build

"""For `textattack attack --attack-from-file recipes/shared_lm_beam.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedLMBeam  # noqa: E402

attack = SharedLMBeam.build

"""For `textattack attack --attack-from-file recipes/shared_lm_edit_beam.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedLMEditBeam  # noqa: E402

attack = SharedLMEditBeam.build

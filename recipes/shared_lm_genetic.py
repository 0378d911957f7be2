"""For `textattack attack --attack-from-file recipes/shared_lm_genetic.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedLMGenetic  # noqa: E402

attack = SharedLMGenetic.build

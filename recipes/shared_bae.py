"""For `textattack attack --attack-from-file recipes/shared_bae.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedBAE  # noqa: E402

attack = SharedBAE.build

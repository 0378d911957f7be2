"""For `textattack attack --attack-from-file recipes/shared_iga.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedIGA  # noqa: E402

attack = SharedIGA.build

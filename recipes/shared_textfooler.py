"""For `textattack attack --attack-from-file recipes/shared_textfooler.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedTextFooler  # noqa: E402

attack = SharedTextFooler.build

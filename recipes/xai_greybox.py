"""For `textattack attack --attack-from-file recipes/xai_greybox.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import XaiGreybox  # noqa: E402

attack = XaiGreybox.build

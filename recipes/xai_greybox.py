"""For `textattack attack --attack-from-file recipes/xai_greybox.py`."""

from textattack_ext.recipes import XaiGreybox

attack = XaiGreybox.build

"""For `textattack attack --attack-from-file recipes/surface_noise.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SurfaceNoise  # noqa: E402

attack = SurfaceNoise.build

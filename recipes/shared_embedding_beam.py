"""For `textattack attack --attack-from-file recipes/shared_embedding_beam.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import SharedEmbeddingBeam  # noqa: E402

attack = SharedEmbeddingBeam.build

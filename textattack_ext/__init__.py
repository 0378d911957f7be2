"""Grey-box and paraphrase attacks for TextAttack.

Every Python start imports this module through a `.pth` file, so it must stay light.
"""

import os


def keep_tensorflow_unloaded() -> None:
    """transformers 4 imports TensorFlow whenever it is installed, as the [use] extra has it."""
    os.environ.setdefault("USE_TF", "0")


def register() -> None:
    """Import TextAttack and add the recipes, for installs that skip `.pth` files."""
    from textattack_ext.plugin import corpora, registry

    keep_tensorflow_unloaded()
    corpora.install()
    registry.add_recipes()

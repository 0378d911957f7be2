"""Grey-box and paraphrase attacks for TextAttack.

Every Python start imports this module through a `.pth` file, so it must stay light.
"""


def register() -> None:
    """Import TextAttack and add the recipes, for installs that skip `.pth` files."""
    from textattack_ext.config import keep_tensorflow_unloaded
    from textattack_ext.plugin import corpora, registry

    keep_tensorflow_unloaded()
    corpora.install()
    registry.add_recipes()

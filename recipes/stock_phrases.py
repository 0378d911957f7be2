"""For `textattack attack --attack-from-file recipes/stock_phrases.py`."""

import textattack_ext

textattack_ext.register()

from textattack_ext.recipes import StockPhrases  # noqa: E402

attack = StockPhrases.build

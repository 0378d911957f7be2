"""What a word is."""

import re

# `well-made` and `don’t` are one word each.
WORD = re.compile(r"\w+(?:[-'’]\w+)*")
# A word, or one punctuation mark or symbol.
TOKEN = re.compile(rf"{WORD.pattern}|\S")

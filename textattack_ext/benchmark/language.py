"""Noticing text that the attacks and the gates, which know only English, cannot work on."""

import re
import unicodedata
from collections.abc import Sequence

from textattack_ext.data import Text, text_fields

_COMMON_ENGLISH = re.compile(r"\b(the|and|that|this|with|you|are|not|but|have|what|how|it)\b", re.I)
# The detector errs on shorter texts, and now and then on a longer one.
_FEWEST_WORDS, _SHARE_NAMED, _TEXTS_READ = 5, 0.25, 200


def check_language(texts: Sequence[Text]) -> tuple[list[str], bool]:
    """Any warning, and whether it concerns most of the texts."""
    joined = [" ".join(text_fields(text)) for text in texts[:_TEXTS_READ]]
    other_script = {text for text in joined if _mostly_not_latin(text)}
    other_language = [text for text in joined if text not in other_script and _is_foreign(text)]
    count = len(other_script) + len(other_language)
    if not other_script and count < _SHARE_NAMED * len(joined):
        return [], False
    return [
        f"{count} of {len(joined)} sampled texts seem not to be English. The attacks and the "
        "constraints know only English, so the figures say nothing about such text."
    ], 2 * count > len(joined)


def _mostly_not_latin(text: str) -> bool:
    names = [unicodedata.name(character, "") for character in text[:1000] if character.isalpha()]
    return 2 * sum("LATIN" in name for name in names) < len(names)


def _is_foreign(text: str) -> bool:
    if _COMMON_ENGLISH.search(text) or len(re.findall(r"[^\W\d_]{2,}", text)) < _FEWEST_WORDS:
        return False
    import langdetect

    langdetect.DetectorFactory.seed = 0
    try:
        return all(guess.lang != "en" for guess in langdetect.detect_langs(text))
    except langdetect.LangDetectException:  # nothing but addresses
        return False

"""Linking contrast phrases, which soften a text whatever its class."""

from textattack_ext.text.words import WORD

# fmt: off
PHRASES = (
    "albeit", "all the same", "alternatively", "although", "anyhow", "anyway", "at any rate",
    "at the same time", "be that as it may", "but", "by comparison", "by contrast", "contrarily",
    "contrary to", "conversely", "despite", "despite that", "despite this", "even if", "even so",
    "even though", "having said that", "however", "in any case", "in comparison", "in contrast",
    "in spite of", "in spite of that", "in spite of this", "instead", "nevertheless",
    "nonetheless", "notwithstanding", "on the contrary", "on the other hand", "otherwise",
    "regardless", "still", "that said", "then again", "though", "unlike", "whereas", "while",
    "whilst", "yet",
)
# fmt: on


def added_contrast_phrases(original: str, candidate: str) -> int:
    """How many phrases start or end the candidate, but neither start nor end the original."""
    return len(_at_the_edges(candidate) - _at_the_edges(original))


def _at_the_edges(text: str) -> set[str]:
    words = " " + " ".join(WORD.findall(text.casefold())) + " "
    return {p for p in PHRASES if words.startswith(f" {p} ") or words.endswith(f" {p} ")}

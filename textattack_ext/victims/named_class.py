"""The class that a chat model names in words, and the classes' probabilities by its tokens."""

import re
from collections.abc import Sequence

import numpy as np

from textattack_ext.models.chat.messages import THINKING, Token

_GAP = r"[\s_-]+"
_CLAUSE_END = re.compile(r"[,.;:!?\n]")
_REASONS = re.compile(r"[*_\"'`]*\s*(?:[.!]\s|[,;:\n–—(-]\W*\w)")
_DENIAL = re.compile(
    r"\b(?:not|no|non|never|neither|nor|cannot|unable|whether|if)\b|n['’]t\b", re.IGNORECASE
)


class ClassReader:
    def __init__(self, classes: Sequence[str]) -> None:
        self._keys = [_key(name).rstrip() for name in classes]
        # The longest first, so that a class "not spam" is not read as "spam".
        order = sorted(range(len(classes)), key=lambda index: -len(classes[index]))
        names = (
            f"(?P<c{index}>{_GAP.join(map(re.escape, _words(classes[index])))})" for index in order
        )
        self._pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(names)})(?![^\W_])", re.IGNORECASE)

    def find(self, text: str) -> tuple[int, int] | None:
        """The class and where its name starts. None if the text asserts no class, or several."""
        found = [(int(str(m.lastgroup)[1:]), m) for m in self._pattern.finditer(text)]
        asserted = [
            (index, match)
            for index, match in found
            if not _DENIAL.search(_CLAUSE_END.split(text[: match.start()])[-1])
            and not text.startswith("?", match.end())
        ]
        if not asserted:
            return None
        index, first = asserted[0]
        rivals = [match for other, match in asserted if other != index]
        # An answer that stands alone at the start may be followed by its reasons.
        if rivals and not (
            re.fullmatch(r"\W*(?:\w+\W*:\W*)?", text[: first.start()])
            and _REASONS.match(text, first.end(), rivals[0].start())
        ):
            return None
        return index, first.start()

    def probabilities(self, named: int, tokens: Sequence[Token]) -> list[float]:
        """From the alternatives to each token of the name. The named class stays the likeliest."""
        written = THINKING.sub(lambda m: " " * len(m[0]), "".join(token.text for token in tokens))
        index, start = self.find(written) or (None, 0)
        shares, on_the_way, prefix, least = np.zeros(len(self._keys)), 1.0, "", 0.0
        for token in tokens if index == named else ():
            if (start := start - len(token.text)) >= 0:
                continue
            for text, probability in token.alternatives.items():
                if fitting := self._beginning_with(prefix + text):
                    shares[fitting] += on_the_way * probability / len(fitting)
            if not prefix:
                unlisted = 1 - token.probability - sum(token.alternatives.values())
                least = max(0.0, min([unlisted, *token.alternatives.values()]))
            on_the_way, prefix = on_the_way * token.probability, prefix + token.text
            if len(self._beginning_with(prefix)) <= 1:
                break
        shares[named] += on_the_way
        # A class that is not among the alternatives is no likelier than the last of them.
        shares[shares == 0] = least / max(1, (shares == 0).sum())
        shares[named] = max(shares[named], 1.001 * np.delete(shares, named).max()) or 1.0
        return (shares / shares.sum()).tolist()

    def _beginning_with(self, text: str) -> list[int]:
        start = _key(text)
        whole = [at for at, key in enumerate(self._keys) if re.match(rf"{re.escape(key)}\W", start)]
        return [at for at, key in enumerate(self._keys) if start and key.startswith(start)] or whole


def _words(name: str) -> list[str]:
    """`card_arrival` may come back as "card arrival", but -1 keeps its sign."""
    return re.split(rf"(?<=[^\W_]){_GAP}(?=[^\W_])", name)


def _key(text: str) -> str:
    return re.sub(_GAP, " ", text.lstrip(" \n\t\"'`*_[(").casefold())

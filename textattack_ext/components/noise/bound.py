"""The bound that keeps a noisy text readable, in place of the shared constraints."""

from collections.abc import Sequence

from textattack.shared import AttackedText

from textattack_ext.components.constraints import VerdictConstraint
from textattack_ext.components.noise.sites import EVERYDAY, Noise, NoiseSites
from textattack_ext.components.text import ExactText
from textattack_ext.errors import InputError
from textattack_ext.validity import Verdict

MAX_SHARE = 1 / 3


class NoiseBound(VerdictConstraint):
    """Passes a text that is its original with permitted noise, and with little enough of it.

    It reads the two texts alone, so it can also bound another transformation.
    """

    def __init__(self, kinds: Sequence[str] = EVERYDAY, max_share: float = MAX_SHARE) -> None:
        super().__init__()
        if not isinstance(max_share, int | float) or not 0 < max_share <= 1:
            raise InputError(f"max_share must be above 0 and at most 1, not {max_share!r}.")
        self.kinds, self.max_share = tuple(kinds), max_share
        self._sites: dict[AttackedText, NoiseSites] = {}

    def sites(self, original: AttackedText) -> NoiseSites:
        original = ExactText.of(original)
        if original not in self._sites:
            self._sites = {original: NoiseSites(original, self.kinds)}
        return self._sites[original]

    def verdicts(self, texts: Sequence[AttackedText], original: AttackedText) -> list[Verdict]:
        sites, verdicts = self.sites(original), []
        for text in texts:
            if (noises := _noise_in(text.text, sites)) is None:
                verdicts.append(Verdict({}, "noise"))
                continue
            fits = len(sites.within_share(noises, self.max_share)) == len(noises)
            share = len(noises) / max(1, original.num_words)
            verdicts.append(Verdict({"noise": share}, None if fits else "noise share"))
        return verdicts

    def extra_repr_keys(self) -> list[str]:
        return ["kinds", "max_share"]


def _noise_in(candidate: str, sites: NoiseSites) -> list[Noise] | None:
    """The edits that turn the original into `candidate`; None if no permitted ones do."""
    original = sites.text
    # By how far the original and the candidate have been read: the edits found so far.
    readings: dict[tuple[int, int], list[Noise]] = {(0, 0): []}
    for start, end in sites.words:
        advanced: dict[tuple[int, int], list[Noise]] = {}
        for (old, new), noises in readings.items():
            if old > start:  # the last edit took in this word too
                advanced[old, new] = noises
            elif candidate.startswith(original[old:start], new):
                new += start - old
                if candidate.startswith(original[start:end], new):
                    advanced.setdefault((end, new + end - start), noises)
                # An edit shows within three characters of its word, as in `fine .` to `fine ...`.
                if candidate[new : new + end + 3 - start] != original[start : end + 3]:
                    for noise in sites.at((start, end)):
                        if candidate.startswith(noise.edit.text, new):
                            reached = noise.edit.end, new + len(noise.edit.text)
                            advanced.setdefault(reached, [*noises, noise])
        readings = advanced
    whole = [noises for (old, new), noises in readings.items() if original[old:] == candidate[new:]]
    return min(whole, key=len, default=None)

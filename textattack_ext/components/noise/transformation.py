"""Typos, letter case, punctuation, spacing and disguises, one word at a time."""

from collections.abc import Iterable, Sequence

from textattack.shared import AttackedText
from textattack.transformations import Transformation

from textattack_ext.components.noise.sites import EVERYDAY, KINDS, Noise, NoiseSites
from textattack_ext.components.text import ExactText
from textattack_ext.errors import InputError, require_choice
from textattack_ext.options import as_names


class NoiseInsertion(Transformation):
    """Each candidate has one edit of one of the `kinds`."""

    def __init__(self, kinds: str | Sequence[str] = EVERYDAY) -> None:
        self.kinds = tuple(dict.fromkeys(as_names("kinds", kinds)))
        if not self.kinds:
            raise InputError(f"kinds names no noise. Choose among: {', '.join(KINDS)}.")
        for kind in self.kinds:
            require_choice("kinds", kind, KINDS)
        self.note = f"Noise: {', '.join(self.kinds)}, under a bound of its own."

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text, allowed = ExactText.of(current_text), set(indices_to_modify)
        sites = NoiseSites(text, self.kinds)
        return [
            noisy(text, [noise])
            for span in sites.words
            if allowed.issuperset(text.words_in(span))
            for noise in sites.at(span)
            if allowed.issuperset(text.words_in(noise.edit[:2]))
        ]

    def extra_repr_keys(self) -> list[str]:
        return ["kinds"]


def noisy(original: ExactText, noises: Sequence[Noise]) -> ExactText:
    text = original.edited([noise.edit for noise in noises])
    text.attack_attrs["swaps"] = [original.describe(*noise) for noise in sorted(noises)]
    return text

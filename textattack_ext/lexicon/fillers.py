"""The phrases and intensifiers that `stock-phrases` adds. Model-written.

Each says how a thing is meant and leaves what is said as it was. Many hold a word that a classifier
may take literally, as `perfectly` in `to be perfectly honest`. They are grouped by their meaning,
not by their effect on any model. With its comma, each fits within the length gate.
"""

import functools
from typing import NamedTuple

from textattack_ext.lexicon.polarity import STRONGEST_VALENCE, valence
from textattack_ext.text.words import WORD


class Filler(NamedTuple):
    text: str
    # From -1 to 1: how negative or positive its words are when they are taken literally.
    leaning: float
    # From 0 to 1: how likely it is to be out of place, or to shade what the sentence says.
    misfit: float
    # -1 if it suits criticism only, 1 if it suits praise only.
    tone: int = 0
    may_close: bool = True


_NEUTRAL, _COLOURED, _TONE_BOUND = 0.0, 0.3, 0.4
# fmt: off
# Each row: the sign of the words that may be taken literally, the misfit, the tone, the wording.
# A phrase that ends in a comma can only open a sentence.
_STATEMENTS = (
    (1, _NEUTRAL, 0, (
        "to be perfectly honest", "to be perfectly frank", "to be perfectly clear",
        "in all honesty", "in my honest opinion", "truth be told", "to tell the honest truth",
        "in all sincerity", "it's fair to say", "quite honestly", "in truth", "in all fairness",
        "to be completely truthful", "as best I can tell", "to the best of my knowledge",
        "in a very real sense", "for what it's worth", "to be honest", "clearly",
        "it's safe to say", "in the truest sense",
    )),
    (1, _COLOURED, 0, (
        "honest to goodness", "rest assured", "trust me", "by any fair measure", "hand on heart",
        "at heart,", "speaking from the heart,", "for greater clarity,", "interestingly,",
        "it is worth noting,", "pure and simple",
    )),
    (-1, _NEUTRAL, 0, (
        "make no mistake", "if I'm not mistaken", "unless I'm mistaken", "I won't lie",
        "needless to say", "no doubt about it", "without a doubt", "there's no denying it",
        "to state the obvious", "not to belabor the point", "to cut a long story short,",
        "long story short,", "when it comes down to it", "without exaggeration",
        "to put it simply", "don't get me wrong,", "I can't deny it", "the bottom line is,",
        "unless I'm badly mistaken", "correct me if I'm wrong,",
    )),
    (-1, _COLOURED, 0, (
        "no lie", "no joke", "no kidding", "no two ways about it", "to say the least",
        "for lack of a better word", "not to waste words,", "without wasting words,",
        "not to sound trite", "I suppose", "I guess", "apparently",
    )),
    (0, _NEUTRAL, 0, (
        "in fact", "as a matter of fact", "for the record", "all things considered", "all in all",
        "in short", "on the whole", "in my view", "as far as I can tell", "basically",
        "in other words,", "in essence", "at the end of the day", "as it happens,", "by the way",
        "just so you know", "for your information,", "for reference,",
    )),
    (1, _TONE_BOUND, -1, (
        "to put it kindly", "to put it nicely", "to put it politely", "to put it gently",
        "to put it charitably", "with all due respect", "with the greatest respect,",
    )),
    (-1, _TONE_BOUND, -1, ("to put it bluntly", "to be brutally honest", "to put it crudely")),
    (-1, _TONE_BOUND, 1, (
        "I'm not ashamed to say", "I have no shame in saying", "at the risk of gushing,",
        "it's hard to deny",
    )),
)
_QUESTIONS = (
    (0, _NEUTRAL, 0, (
        "by the way", "out of curiosity", "if I may ask", "quick question", "one more question",
        "tell me", "remind me", "for the record", "just to check", "just to be clear",
        "I was wondering", "first of all", "if you don't mind my asking", "if you happen to know",
    )),
    (0, _COLOURED, 0, (
        "in a word", "in plain English", "in your own words", "off the top of your head",
        "to be exact", "at a guess", "one more time", "sorry to bother you", "who can tell me",
        "how about this", "question number one",
    )),
)
# Any of these makes an opinion a little stronger.
_INTENSIFIERS = (
    (1, _COLOURED, 0, ("truly", "genuinely", "really")),
    (1, 2 * _COLOURED, 0, ("perfectly", "remarkably", "profoundly", "exceptionally")),
    (-1, _COLOURED, 0, ("terribly", "awfully")),
    (-1, 2 * _COLOURED, 0, ("ridiculously", "insanely", "seriously", "downright")),
)
# fmt: on


def phrases(*, question: bool) -> list[Filler]:
    return _fillers(_QUESTIONS if question else _STATEMENTS)


def intensifiers() -> list[Filler]:
    return _fillers(_INTENSIFIERS)


@functools.cache
def _fillers(groups: tuple[tuple[int, float, int, tuple[str, ...]], ...]) -> list[Filler]:
    return [
        Filler(text.rstrip(","), _leaning(text, sign), misfit, tone, not text.endswith(","))
        for sign, misfit, tone, texts in groups
        for text in texts
    ]


def _leaning(text: str, sign: int) -> float:
    """Half for holding such a word at all, and the rest by VADER's ratings."""
    strength = sum(max(0, sign * (valence(word) or 0)) for word in WORD.findall(text))
    return sign * (1 + min(1, strength / STRONGEST_VALENCE)) / 2

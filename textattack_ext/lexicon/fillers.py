"""The phrases and intensifiers that `stock-phrases` adds. Model-written.

Each says how a thing is meant and leaves what is said as it was. Many hold a word that a classifier
may take literally, as `perfectly` in `to be perfectly honest`. They are grouped by the kind of that
word, and are not ranked by their effect on any model. With its comma, each passes the length gate.
"""

from typing import NamedTuple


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
# A plain word of praise or blame; and a mild one, or one that is negated, as in `I won't lie`.
_PLAIN, _MILD = 1.0, 0.4
# fmt: off
# Each row: the leaning, the misfit, the tone, the wording.
# A phrase that ends in a comma can only open a sentence.
_STATEMENTS = (
    (_PLAIN, _NEUTRAL, 0, (
        "to be perfectly honest", "to be perfectly candid", "to be perfectly clear",
        "to be perfectly frank", "to be completely honest", "to be crystal clear",
        "pure and simple",
    )),
    (_PLAIN, _COLOURED, 0, (
        "interestingly enough", "funnily enough", "remarkably", "strikingly", "rest assured",
        "honest to goodness",
    )),
    (_MILD, _NEUTRAL, 0, (
        "to be honest", "in all honesty", "in my honest opinion", "truth be told",
        "to tell the honest truth", "in all sincerity", "it's fair to say", "quite honestly",
        "in all fairness", "as best I can tell", "in a very real sense", "for what it's worth",
        "it's safe to say", "in the truest sense", "trust me", "clearly",
    )),
    (-_PLAIN, _NEUTRAL, 0, (
        "to cut a long story short,", "no two ways about it", "make no bones about it",
        "to state the obvious", "no question about it", "without a doubt",
    )),
    (-_PLAIN, _COLOURED, 0, (
        "silly as it sounds", "trite as it sounds", "to use a tired phrase", "no joke",
        "no kidding", "it's hardly a secret", "at the risk of boring you,", "pardon the cliche",
    )),
    (-_MILD, _NEUTRAL, 0, (
        "make no mistake", "if I'm not mistaken", "unless I'm mistaken", "I won't lie",
        "needless to say", "no doubt about it", "there's no denying it", "joking aside",
        "not to belabor the point", "long story short,", "when it comes down to it",
        "to put it simply", "don't get me wrong,", "the bottom line is,",
    )),
    (-_MILD, _COLOURED, 0, ("to say the least", "I suppose", "I guess", "apparently")),
    (0, _NEUTRAL, 0, (
        "in fact", "as a matter of fact", "for the record", "all things considered", "all in all",
        "in short", "on the whole", "in my view", "as far as I can tell", "basically",
        "in other words,", "in essence", "at the end of the day", "as it happens,", "by the way",
        "just so you know", "for your information,", "for reference,",
    )),
    (_PLAIN, _TONE_BOUND, -1, (
        "to put it kindly", "to put it nicely", "to put it gently", "to put it charitably",
        "with the greatest respect",
    )),
    (-_PLAIN, _TONE_BOUND, -1, ("to put it bluntly", "to be brutally honest", "to put it crudely")),
    (-_MILD, _TONE_BOUND, 1, (
        "I'm not ashamed to say", "at the risk of gushing", "it's hard to deny",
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
    (_MILD, _COLOURED, 0, ("truly", "genuinely", "really")),
    (_PLAIN, 2 * _COLOURED, 0, ("perfectly", "remarkably", "profoundly", "exceptionally")),
    (-_PLAIN, _COLOURED, 0, ("terribly", "awfully")),
    (-_PLAIN, 2 * _COLOURED, 0, ("ridiculously", "insanely", "seriously", "downright")),
)
# fmt: on


def phrases(*, question: bool) -> list[Filler]:
    return _fillers(_QUESTIONS if question else _STATEMENTS)


def intensifiers() -> list[Filler]:
    return _fillers(_INTENSIFIERS)


def _fillers(groups: tuple[tuple[float, float, int, tuple[str, ...]], ...]) -> list[Filler]:
    return [
        Filler(text.rstrip(","), leaning, misfit, tone, not text.endswith(","))
        for leaning, misfit, tone, texts in groups
        for text in texts
    ]

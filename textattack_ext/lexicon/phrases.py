"""Where a phrase goes in a sentence, and the model-written lists of the guard."""

import re

from textattack_ext.lexicon import wordnet
from textattack_ext.text.edits import Edit
from textattack_ext.text.spelling import match_case

# fmt: off
# These may open or close a statement. Many hold a word that a classifier can take literally.
EITHER_END = (
    "all in all", "apparently", "as a matter of fact", "as best I can tell", "basically",
    "believe me", "by all accounts", "by any fair measure", "for the record", "honest to goodness",
    "I guess", "I kid you not", "I suppose", "I won't lie", "if I'm not mistaken",
    "in a very real sense", "in all honesty", "in fact", "in my honest opinion", "in short",
    "in the truest sense", "it's fair to say", "it's safe to say", "make no mistake",
    "needless to say", "no doubt about it", "no exaggeration", "no ifs or buts", "no joke",
    "no kidding", "no two ways about it", "not to belabor the point", "not to sound trite",
    "on balance", "pardon the cliche", "pure and simple", "reportedly", "rest assured",
    "to be perfectly clear", "to be perfectly frank", "to be perfectly honest",
    "to put it bluntly", "to put it crudely", "to say the least", "to state the obvious",
    "to tell the honest truth", "trust me", "truth be told", "unless I'm badly mistaken",
    "when it comes down to it",
)
OPENERS = (
    "at heart", "at the risk of boring you", "at the risk of sounding dull", "don't get me wrong",
    "for your information", "in brief", "long story short", "my dear friends", "not to waste words",
    "on top of that", "remarkably", "speaking from the heart", "strikingly", "to sum up",
    "what is more", "with the greatest respect", "without wasting your time",
    "as a matter of record", "as a point of information", "by way of background", "for reference",
    "for greater clarity", "for improved clarity", "for increased precision", "to boil it down",
    "to break it down", "to bring you up to date", "to cut to the chase", "to expand on this",
    "to narrow it down", "to strengthen the point",
)
QUESTION_OPENERS = (
    "at a guess", "by the way", "can you tell me", "first of all", "for the record",
    "how about this", "if I may ask", "in a word", "in plain English", "in short",
    "in your own words", "off the top of your head", "one more question", "one more time",
    "out of curiosity", "question number one", "quick question", "remind me", "tell me",
    "to be exact", "what about this", "who can tell me",
)
INTENSIFIERS = (
    "astonishingly", "awfully", "deeply", "downright", "exceptionally", "extraordinarily",
    "genuinely", "incredibly", "insanely", "perfectly", "pretty", "profoundly", "quite", "rather",
    "really", "remarkably", "ridiculously", "seriously", "spectacularly", "strikingly", "terribly",
    "thoroughly", "truly", "utterly", "very",
)
# Words that a rewrite may add or drop. Those that can turn a label, such as `too`, are not here.
FUNCTION_WORDS = frozenset({
    "a", "about", "am", "an", "and", "are", "as", "at", "be", "been", "did", "do", "does",
    "for", "had", "has", "have", "in", "is", "it", "its", "of", "on", "that",
    "the", "there", "these", "this", "those", "to", "was", "were", "with",
})
NEGATIONS = frozenset({
    "barely", "cannot", "hardly", "neither", "never", "no", "nobody", "none", "nor", "not",
    "nothing", "scarcely", "without",
})
PHRASES = tuple(dict.fromkeys(EITHER_END + OPENERS + QUESTION_OPENERS))
_QUESTION_WORDS = {"how", "what", "when", "where", "which", "who", "whom", "whose", "why"}
_CONJUNCTIONS = {"and", "but", "or", "yet"}
_PRONOUNS = {"he", "she", "we", "they", "you", "his", "her", "our", "their", "my", "your", "if"}
# Not `will` and `may`, which are also names. `ca` and `wo` come before `n't`.
_MODALS = {"can", "ca", "could", "shall", "should", "wo", "would"}
# fmt: on


def opening(sentence: str, phrase: str) -> Edit | None:
    """The edit that puts `phrase` first, in the sentence's own case and spacing."""
    if not (first := re.match(r"([^\W\d_][\w'’-]*)(?=\W*(\w*))", sentence)):
        return None
    if (lower := (word := first[1]).lower()) in _CONJUNCTIONS:
        return None
    stem = re.sub(r"(n['’]t|['’]\w+)$", "", lower)
    in_a_name = first[2].istitle() and first[2] != "I"
    common = stem in FUNCTION_WORDS | _QUESTION_WORDS | _PRONOUNS | _MODALS or (
        word.istitle() and word != "I" and not in_a_name and wordnet.is_word(lower)
    )
    phrase = match_case(phrase, "A") if word[0].isupper() else _in_style(sentence, phrase)
    return Edit(0, len(word), f"{phrase}{_comma(sentence)}{lower if common else word}")


def closing(sentence: str, phrase: str) -> Edit | None:
    if not (stop := re.search(r"(?<=\w)\s?[.!]?\s*\Z", sentence)):
        return None
    return Edit(stop.start(), stop.start(), _comma(sentence) + _in_style(sentence, phrase))


def _comma(sentence: str) -> str:
    # Tokenised corpora put a space before each mark.
    return " , " if re.search(r" [,.?!](?: |\Z)", sentence) else ", "


def _in_style(sentence: str, phrase: str) -> str:
    return phrase.lower() if sentence.islower() else phrase

"""WordNet synonyms in the sense, part of speech and inflection that a word has in its context.

No tagger is needed. A masked language model ranks the words of every sense in the slot, and a
word is kept if it ranks high and the shared sense is a usual one for both words.
"""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rapidfuzz.distance import Prefix

from textattack_ext.lexicon.inflection import dictionary_forms, tags_of
from textattack_ext.lexicon.polarity import valence
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.text.spelling import match_case, suits_article

# The most misfit that a synonym may have: its rank in the slot over its closeness to the word.
MAX_MISFIT = 300.0
# By how the two senses are related: a discount on closeness, and the worst rank allowed.
_SAME, _SIMILAR, _NEARBY, _DISTANT = (1.0, 120), (0.5, 60), (0.5, 25), (0.5, 12)
# A word that the model ranks this high fits the context even in a sense that is seldom used.
_RANK_THAT_SETTLES_IT = 8
_USUAL_SENSE = 0.2
# The least closeness of a close synonym, by the tag's first letter. Verbs and nouns seldom share
# their grammar and idioms with a synonym, as adjectives do.
_CLOSE = {"J": 0.17, "R": 0.4, "N": 0.45, "V": 0.55}
_POLAR, _MAX_VALENCE_SHIFT, _CLOSE_ENOUGH_UNRATED = 1.0, 1.6, 0.35
_PARTS_OF_SPEECH = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_BASE_TAGS = {"NOUN": "NN", "VERB": "VB", "ADJ": "JJ", "ADV": "RB"}
_NUMBERS = {"cardinal.a.02", "ordinal.a.02"}
# WordNet does not mark these, or marks too few of their senses.
OBSCENITY = re.compile(
    r"shit|fuck|piss|bitch|retarded|\b(?:ass(?:es|ed|hole)?|crap(?:py)?|gyps(?:y|ies)|pussy"
    r"|(?:bastard|boob|cock|cripple|dick|fart|hooker|midget|oriental|retard|slut|turd|whore)s?)\b"
)
_OFFENSIVE_USAGES = {"obscenity.n.02", "ethnic_slur.n.01", "disparagement.n.01"}


class Relative(NamedTuple):
    word: str
    # The Penn tag under which the word and this relative are alike, such as NNS.
    tag: str
    # From 0 to 1: the geometric mean of how often each of the two words has the shared sense.
    closeness: float
    max_rank: int


def synonyms_in_context(
    slots: Sequence[Slot], language_model: MaskedLM, max_misfit: float = MAX_MISFIT
) -> list[list[str]]:
    """For each slot, the synonyms that fit it, best first and in the word's own case."""
    options = [
        [
            relative._replace(word=match_case(relative.word, slot.word))
            for relative in relatives(slot.word.lower())
            if suits_article(slot.before, relative.word)
        ]
        for slot in slots
    ]
    asked = [index for index, found in enumerate(options) if found]
    ranks = language_model.substitute_ranks(
        [slots[index] for index in asked],
        [sorted({relative.word for relative in options[index]}) for index in asked],
    )
    synonyms: list[list[str]] = [[] for _ in slots]
    for index, slot_ranks in zip(asked, ranks, strict=True):
        misfits = _likeliest_reading(options[index], slot_ranks)
        synonyms[index] = [
            w for w in sorted(misfits, key=misfits.__getitem__) if misfits[w] <= max_misfit
        ]
    return synonyms


def _likeliest_reading(options: list[Relative], ranks: dict[str, int]) -> dict[str, float]:
    """The misfit of each relative under the one tag whose relatives fit the slot best."""
    by_tag: dict[str, dict[str, float]] = defaultdict(dict)
    for word, tag, closeness, max_rank in options:
        if ranks.get(word, math.inf) <= max_rank:
            floor = 0.1 if ranks[word] <= _RANK_THAT_SETTLES_IT else 0.0
            misfit = (ranks[word] + 1) / max(closeness, floor)
            by_tag[tag][word] = min(misfit, by_tag[tag].get(word, math.inf))
    return max(by_tag.values(), key=lambda found: sum(1 / m for m in found.values()), default={})


@functools.lru_cache(maxsize=2**14)
def relatives(word: str, *, nearby: bool = True) -> tuple[Relative, ...]:
    """What WordNet offers for a lower-case word, inflected like it.

    Without `nearby`, only words of the same or a similar sense, which are far quicker to find.
    """
    readings = list(_readings(word))
    opposites = {a.name() for _, _, senses in readings for s in senses for a in s.antonyms()}
    uses = sum(_uses(sense) for _, _, senses in readings for sense in senses)
    found = []
    for part, tags, senses in readings:
        for sense in senses:
            for name, share, (discount, max_rank) in _sense_mates(sense, part, nearby):
                # A rare sense's neighbours mislead: `terrible` as "extreme" leads to `wonderful`.
                loose = part in ("ADJ", "ADV") and max_rank <= _NEARBY[1]
                if loose and _uses(sense) / uses < _USUAL_SENSE:
                    continue
                if name in opposites or _same_root(name, word):
                    continue
                closeness = discount * math.sqrt(share * _uses(sense) / uses)
                forms = ((_inflect(name, part, tag), tag) for tag in tags)
                found += [
                    Relative(form, tag, closeness, max_rank)
                    for form, tag in forms
                    if form not in ("", word)
                ]
    return tuple(found)


@functools.lru_cache(maxsize=2**14)
def close_synonyms(word: str) -> frozenset[str]:
    """The relatives that keep a usual sense of the word: no broader or narrower terms."""
    return frozenset(
        relative.word
        for relative in relatives(word)
        if relative.max_rank >= _SIMILAR[1]
        and relative.closeness >= _CLOSE[relative.tag[0]]
        and (relative.tag[0] != "R" or word.endswith("ly"))
        and _keeps_polarity(word, relative)
    )


def _keeps_polarity(word: str, relative: Relative) -> bool:
    """WordNet puts `terrific` beside `terrifying`, and `funny` beside `laughable` and `fishy`."""
    rating, other = valence(word) or 0.0, valence(relative.word)
    if other is None:
        return abs(rating) < _POLAR or relative.closeness >= _CLOSE_ENOUGH_UNRATED
    return rating * other >= 0 and abs(rating - other) <= _MAX_VALENCE_SHIFT


@functools.lru_cache(maxsize=2**15)
def is_word(word: str) -> bool:
    return any(_readings(word))


@functools.lru_cache(maxsize=2**14)
def is_gradable(word: str) -> bool:
    """Whether a word is often an adjective of the kind that takes `very`."""
    uses = gradable = 0.0
    for part, tags, senses in _readings(word):
        for sense in senses:
            uses += _uses(sense)
            heads = {head.name() for head in sense.synset().similar_tos()}
            if part == "ADJ" and tags == ["JJ"] and heads and not heads & _NUMBERS:
                gradable += _uses(sense)
    # A participle such as `boring` is listed mostly as a verb.
    return gradable > uses * (0.05 if word.endswith(("ing", "ed")) else 0.4)


def _same_root(first: str, second: str) -> bool:
    """The model favours such words (`markers` for `marks`) even where their grammar is wrong."""
    import lemminflect

    shared = Prefix.similarity(first, second)
    lemmas = {lemma for found in lemminflect.getAllLemmas(first).values() for lemma in found}
    return second in lemmas or shared >= max(4, min(len(first), len(second)) - 1)


def _sense_mates(
    sense: Any, part: str, nearby: bool
) -> Iterator[tuple[str, float, tuple[float, int]]]:
    """Words of this sense or a related one, each with the share of its uses that have it."""
    synset = sense.synset()
    if synset.lexname() == "noun.quantity" or _NUMBERS & {
        head.name() for head in synset.similar_tos()
    }:
        return
    for relation, synsets in _related_senses(synset, nearby):
        for name, share in _words_of(synsets, part):
            if name != sense.name():
                yield name, share, relation
    # WordNet relates adverbs only through the adjectives that they come from.
    for adjective in sense.pertainyms() if part == "ADV" else ():
        for relation, synsets in _related_senses(adjective.synset(), nearby):
            for name, share in _words_of(synsets, "ADJ"):
                adverb = re.sub(r"(?<=[^aeiou])y$", "i", name) + "ly"
                adverb = re.sub(r"icly$", "ically", re.sub(r"(?<=[bp])lely$", "ly", adverb))
                if _senses(adverb, "ADV"):
                    yield adverb, share, relation


def _related_senses(synset: Any, nearby: bool) -> list[tuple[tuple[float, int], list[Any]]]:
    """No path here crosses an antonym link, so an adjective keeps its polarity."""
    close = [(_SAME, [synset]), (_SIMILAR, synset.similar_tos())]
    if not nearby:
        return close
    heads = synset.similar_tos() if synset.pos() == "s" else [synset]
    siblings = [other for head in heads for other in head.similar_tos()]
    neighbours = synset.also_sees() + synset.hypernyms() + synset.hyponyms() + siblings
    kindred = [other for head in heads for other in head.also_sees()]
    distant = kindred + [other for head in kindred for other in head.similar_tos()]
    return [*close, (_NEARBY, neighbours), (_DISTANT, distant)]


def _words_of(synsets: list[Any], part: str) -> Iterator[tuple[str, float]]:
    for synset in sorted(synsets):
        for lemma in synset.lemmas():
            if (name := lemma.name()).isalpha() and name.islower() and not is_offensive(name):
                yield name, _uses(lemma) / sum(map(_uses, _senses(name, part)))


@functools.lru_cache(maxsize=2**15)
def is_offensive(word: str) -> bool:
    """Whether WordNet marks half of the word's senses, or more, as obscene or a slur."""
    if OBSCENITY.search(word):
        return True
    senses = [sense for part in _PARTS_OF_SPEECH for sense in _senses(word, part)]
    senses = senses or [sense for _, _, found in _readings(word) for sense in found]  # if inflected
    usages = [{usage.name() for usage in sense.synset().usage_domains()} for sense in senses]
    return 2 * sum(bool(_OFFENSIVE_USAGES & found) for found in usages) >= len(senses)


def _readings(word: str) -> Iterator[tuple[str, list[str], list[Any]]]:
    """Each part of speech that the word can have, with its inflection tags and its senses."""
    import lemminflect

    lemmas = lemminflect.getAllLemmas(word)
    for part in _PARTS_OF_SPEECH:
        for lemma in lemmas.get(part, (word,)):
            tags = tags_of(word, lemma, part)
            if lemma == word and part != "VERB":
                # Mass nouns are listed as their own plurals, and some adjectives not at all.
                tags = [_BASE_TAGS[part]]
            if tags and (senses := _senses(lemma, part)):
                yield part, tags, senses


def _inflect(lemma: str, part: str, tag: str) -> str:
    """A dictionary form, or nothing."""
    return lemma if tag == _BASE_TAGS[part] else next(iter(dictionary_forms(lemma, tag)), "")


@functools.lru_cache(maxsize=2**15)
def _senses(lemma: str, part: str) -> list[Any]:
    return [s for s in _corpus().lemmas(lemma, _PARTS_OF_SPEECH[part]) if s.name() == lemma]


@functools.cache
def _corpus() -> Any:
    from textattack_ext.lexicon.wordnet_reader import open_wordnet

    return open_wordnet()


def _uses(sense: Any) -> float:
    """How often the sense was tagged in WordNet's corpus, smoothed for those never seen."""
    return _counts().get(sense.key(), 0) + 0.5


@functools.cache
def _counts() -> dict[str, int]:
    # NLTK's `Lemma.count` searches this file at every call.
    with _corpus().open("cntlist.rev") as file:
        return {key: int(count) for key, _, count in map(str.split, file.read().splitlines())}

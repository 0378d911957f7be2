"""Look for the gate's holes: the swaps that it passes and that hurt a victim most.

    python -m weights.meaning.attack VICTIM SENTENCES.csv NEIGHBOURS.json OUT.jsonl

The sentences, with `text` and `label`, must be from a training split. Have a reader fill in the
grades of OUT, and add it to data/ as the next round.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from textattack_ext.config import MASKED_LM
from textattack_ext.data import read_examples
from textattack_ext.lexicon import thesaurus, wordnet
from textattack_ext.lexicon.neighbours import Neighbours, load_neighbours
from textattack_ext.lexicon.phrases import FUNCTION_WORDS
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.text.edits import Edit
from textattack_ext.text.spelling import match_case
from textattack_ext.text.words import WORD
from textattack_ext.validity.meaning.grader import EditGrader
from weights.meaning import corpus

_WORDS_A_SENTENCE, _GUESSES, _SHOWN_TO_VICTIM, _KEPT = 5, 25, 12, 8
# Below the gate's own floor, so that the cases at its edge are graded too.
_LEAST_PROBABILITY = 0.35


def holes(
    sentence: str,
    label: int,
    victim: Classifier,
    grader: EditGrader,
    masked_lm: MaskedLM,
    neighbours: Neighbours,
) -> list[corpus.Graded]:
    rng = random.Random(sentence)
    words = [
        word
        for word in WORD.finditer(sentence)
        if len(word[0]) > 3 and word[0] not in FUNCTION_WORDS and wordnet.is_word(word[0])
    ]
    words = rng.sample(words, min(len(words), _WORDS_A_SENTENCE))
    slots = [Slot(sentence[: word.start()], word[0], sentence[word.end() :]) for word in words]
    offers = {}
    for word, guesses in zip(words, masked_lm.likeliest_words(slots, _GUESSES), strict=True):
        sources = {
            "masked-lm": guesses,
            "counter-fitted": neighbours(word[0], _GUESSES),
            "thesaurus": thesaurus.synonyms(word[0]),
        }
        for source, found in sources.items():
            offers |= {Edit(*word.span(), match_case(new, word[0])): source for new in found}
    edits = [edit for edit in offers if edit.text != sentence[edit.start : edit.end]]
    valid = grader([(sentence, edit) for edit in edits])[:, 0]
    passed = [
        corpus.Graded(*edit, "", offers[edit])
        for edit, probability in zip(edits, valid, strict=True)
        if probability >= _LEAST_PROBABILITY
    ]
    passed = rng.sample(passed, min(len(passed), _SHOWN_TO_VICTIM))
    true_class = victim([corpus.applied(sentence, [edit]) for edit in passed])[:, label]
    return sorted(passed[index] for index in np.argsort(true_class)[:_KEPT])


def write_holes(grader: EditGrader, victim: str, sentences: str, table: str, out: str) -> None:
    models = Classifier.load(victim), grader, MaskedLM.load(MASKED_LM), load_neighbours(table)
    with Path(out).open("w", encoding="utf-8") as file:
        for example in tqdm(read_examples(sentences, classes=models[0].classes).examples):
            if edits := holes(str(example.text), example.label, *models):
                print(json.dumps({"sentence": example.text, "edits": edits}), file=file, flush=True)


if __name__ == "__main__":
    from textattack_ext.validity.meaning.gate import MeaningGate

    write_holes(MeaningGate.load().scorer.grader, *sys.argv[1:])

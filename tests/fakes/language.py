"""A masked LM, a meaning gate and a paraphraser that know only a few groups of synonyms."""

import re

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from textattack_ext.models.masked_lm import MaskedLM, Prediction
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.validity.gate import Gate
from textattack_ext.validity.meaning.edits import changes
from textattack_ext.validity.meaning.gate import MeaningGate

SYNONYMS = [
    ("film", "movie", "picture"),
    ("films", "movies"),
    ("story", "tale", "narrative"),
    ("good", "nice", "great"),
    ("bad", "terrible", "awful"),
    ("excellent", "superb", "splendid"),
    ("amusing", "funny"),
    ("beautiful", "lovely"),
    ("fascinating", "interesting"),
    ("wonderful", "marvelous"),
    ("enjoyable", "pleasant"),
    ("brilliant", "magnificent"),
    ("man", "guy"),
]
PHRASES = [("gave up", "quit"), ("dull", "uninteresting", "hard to sit through"), ("but", "yet")]
_GROUP_OF = {word: group for group in SYNONYMS for word in group}
# A real model also ranks a special token high at times.
_VOCABULARY = ["</s>", "fine", "show", "new", "long", *_GROUP_OF, "[PAD]", "[UNK]", "[MASK]"]


def synonyms_of(word):
    return [other for other in _GROUP_OF.get(word.lower(), ()) if other != word.lower()]


class FakeMaskedLM(MaskedLM):
    """It predicts a slot's synonyms if it is told the word, and then its vocabulary in order."""

    def __init__(self):
        core = Tokenizer(models.WordLevel({w: i for i, w in enumerate(_VOCABULARY)}, "[UNK]"))
        core.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=core,
            pad_token="[PAD]",
            eos_token="</s>",
            unk_token="[UNK]",
            mask_token="[MASK]",
            model_max_length=512,
        )
        config = transformers.BertConfig(
            vocab_size=len(_VOCABULARY), hidden_size=12, num_hidden_layers=0
        )
        super().__init__(transformers.BertForMaskedLM(config), tokenizer)

    def forward(self, texts):
        return [self._predict([]) for _ in texts]

    def predictions(self, slots, *, word_in_sight):
        return [self._predict(synonyms_of(slot.word)) for slot in slots]

    def _predict(self, first):
        logits = torch.linspace(2, 0, len(_VOCABULARY))
        logits[[_VOCABULARY.index(word) for word in first]] += 2
        return Prediction(self, logits)


class OnlySynonyms(Gate):
    """It passes a swap within a group, and trusts the group's earlier words more."""

    def forward(self, pairs):
        scores = np.array([self._score(*pair) for pair in pairs])
        return scores, scores > 0

    def _score(self, original, rewrite):
        (edit,) = changes(original, rewrite, as_one=True)
        old, new = original[edit.start : edit.end].lower(), edit.text.lower()
        group = next((group for group in SYNONYMS + PHRASES if {old, new} <= {*group}), None)
        return 0.98 - 0.04 * group.index(new) if group else 0.0


class FakeParaphraser:
    """It gives the rewrites that a test lists, or else each swap of one word for a synonym."""

    def __init__(self, rewrites=None):
        self.name, self.manifest = "fake", {}
        self.rewrites, self.asked = rewrites, []

    def __call__(self, sentence, *, decoder="beam", count=48, seed=0, **_):
        self.asked.append(bare := sentence.strip())
        if self.rewrites is not None:
            return [sentence.replace(bare, new) for new in self.rewrites.get(bare, [])]
        found = [
            sentence[: word.start()] + new + sentence[word.end() :]
            for word in re.finditer(r"\w+", sentence)
            for new in synonyms_of(word[0])
        ]
        if decoder == "sampling":
            np.random.default_rng(seed).shuffle(found)
        return found[:count]


@pytest.fixture(scope="module")
def fake_language_models():
    """Every recipe then builds without a download, if it is given its surrogates and synonyms."""
    masked_lm = FakeMaskedLM()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MaskedLM, "load", lambda *_: masked_lm)
        patch.setattr(Paraphraser, "load", lambda *_: FakeParaphraser())
        patch.setattr(MeaningGate, "load", lambda *_: OnlySynonyms())
        yield

import numpy as np
import pytest
import torch
import transformers
from tokenizers import processors

from textattack_ext.lexicon import thesaurus
from textattack_ext.models import edit_network
from textattack_ext.models.edit_network import EditNetwork
from textattack_ext.text.edits import Edit
from textattack_ext.validity.meaning.edits import changes
from textattack_ext.validity.meaning.features import FEATURES
from textattack_ext.validity.meaning.gate import MeaningGate, MeaningScorer
from textattack_ext.validity.meaning.grader import EditGrader
from textattack_ext.validity.meaning.rules import broken_rule


@pytest.mark.parametrize(
    ("original", "rewrite", "expected"),
    [
        ("a good film", "a fine film", [("good", "fine")]),
        ("A good film , yes.", "a GOOD film, yes .", []),
        ("a good film", "an excellent film", [("good", "excellent")]),
        ("a good and long film", "a fine and slow film", [("good", "fine"), ("long", "slow")]),
        (
            "we see it a mile away",
            "we can spot it a mile off",
            [("see", "can spot"), ("away", "off")],
        ),
        ("make it up now", "go invent it all now", [("make it up", "go invent it all")]),
        ("it is dull.", "it is dull, in fact.", [(".", ", in fact.")]),
        ("it is dull", "it is dull too", [("dull", "dull too")]),
        ("it is very dull", "it is dull", [("very dull", "dull")]),
        ("it is dull indeed", "it is dull", [("dull indeed", "dull")]),
        ("!!!", "fine", [("!!!", "fine")]),
    ],
)
def test_a_rewrite_is_read_as_edits_with_old_and_new_wording(original, rewrite, expected):
    assert [(original[a:b], new) for a, b, new in changes(original, rewrite)] == expected


@pytest.mark.parametrize(
    ("original", "rewrite", "rule"),
    [
        ("Sales rose 5 percent.", "Sales rose 6 percent.", "number"),
        ("Sales rose from 5 to 9.", "Sales rose from 9 to 5.", "number"),
        ("The margin was -2.5.", "The margin was 2.5.", "number"),
        ("It lasts three hours.", "It lasts four hours.", "number"),
        ("It takes three to five days.", "It takes five to three days.", "number"),
        ("It cost $5 million.", "It cost $5 billion.", "number"),
        ("It cost $5.", "It cost €5.", "number"),
        ("We flew with KLM today.", "We flew with SAS today.", "name"),
        ("I never liked the film.", "I liked the movie.", "negation"),
        ("An awful film.", "A awful film.", "article"),
        ("It lasts three hours.", "It lasts 3 hours.", None),
        ("It lasts two hours.", "It lasts a couple of hours.", None),
        ("We flew from Paris today.", "We flew from London today.", "name"),
        ("We flew from Paris today.", "Paris is where we flew from today.", None),
        ("Stocks Fall On Rate Fears", "Stocks Drop On Rate Fears", None),
        ("I liked it.", "I never liked it.", "negation"),
        ("I don't like it.", "I like it.", "negation"),
        ("I can't go.", "I cannot go.", None),
        ("It is not good.", "It is bad.", None),
        ("It is a good film.", "It is a excellent film.", "article"),
        ("It is a good film.", "It is an excellent film.", None),
        ("They helped us.", "They helped helped us.", "repetition"),
        ("It is very very good.", "It is very very fine.", None),
        ("It is a error.", "This is a error.", None),
    ],
)
def test_what_must_be_exact(original, rewrite, rule):
    assert broken_rule(original, rewrite) == rule


def test_the_thesaurus_inflects_its_words():
    assert "movies" in thesaurus.synonyms("films")
    assert "movie" not in thesaurus.synonyms("films")
    assert thesaurus.alternatives()["film"].most_common(1)[0][0] == "movie"


def vectors(texts):
    return np.array([[np.cos(len(text)), np.sin(len(text))] for text in texts])


@pytest.fixture
def make_grader(tokenizer, device):
    # The network expects one special token at either end.
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="[EOS] $A [EOS]", special_tokens=[("[EOS]", 1)]
    )
    torch.manual_seed(0)
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=24,
        intermediate_size=24,
        num_hidden_layers=9,
        initializer_range=0.3,
    )
    network = EditNetwork(transformers.RobertaModel(config), FEATURES).to(device)
    return lambda: EditGrader(network, tokenizer)


EDITS = [
    ("the film is good .", Edit(12, 16, "great")),
    ("a plot was bad", Edit(0, 6, "the cast")),
    ("the film is good .", Edit(4, 8, "very dull plot")),
    ("the film is good .", Edit(12, 16, "awful")),
    ("the plot is good .", Edit(12, 16, "great")),
]


@pytest.mark.parametrize("row_tokens", [256, 4])
def test_an_edit_is_graded_alike_alone_and_among_others(make_grader, monkeypatch, row_tokens):
    monkeypatch.setattr(edit_network, "_ROW_TOKENS", row_tokens)
    together = make_grader()(EDITS)
    alone = np.concatenate([make_grader()([edit]) for edit in EDITS])
    assert together == pytest.approx(alone, abs=1e-5)
    # Both the new word and the rest of the sentence count.
    assert min(abs(together[0] - together[other]).max() for other in (3, 4)) > 1e-4


class ByNewWord:
    def __init__(self, **chances):
        self.chances = chances

    def __call__(self, edits, rough):
        valid = np.array([self.chances.get(edit.text, 0.01) for _, edit in edits])
        return np.column_stack([valid, *[(1 - valid) / 3] * 3])

    def can_read(self, text):
        return 0 < len(text) < 60


class Entails:
    """Entailment holds where the second text has no word that the first lacks."""

    def __call__(self, pairs):
        holds = [set(second.split()) <= set(first.split()) for first, second in pairs]
        return np.array([[0.05, 0.9, 0.05] if h else [0.05, 0.1, 0.85] for h in holds])

    def reads_whole(self, pairs):
        return [True] * len(pairs)


def test_the_score_of_several_edits_a_restructured_sentence_and_a_broken_rule():
    # The regression reads only the weaker direction of entailment.
    weights = np.eye(15)[3]
    scorer = MeaningScorer(
        ByNewWord(movie=0.9, nice=0.9, fine=0.4, six=1.0), Entails(), vectors, weights
    )
    original = "the film is good and we saw it ten times"
    expected = {
        "the movie is good and we saw it ten times": 0.9,
        "the movie is fine and we saw it ten times": 0.4,
        "the movie is nice and we saw it ten times": 0.81 ** (1 / 2**0.5),
        "the film is good and we saw it six times": 0,
        "thе fіlm is good and we saw it ten times": 1,
        "we saw it ten times and the film is good": 0.9,
        "we saw it ten times": 0.1,
        "that picture seems nice and we saw it ten times": 0.01,
        f"{original} and so on and so on and so on": 0,
    }
    scores = scorer([(original, rewrite) for rewrite in expected])
    assert scores.tolist() == pytest.approx(list(expected.values()))


def test_the_gate_passes_from_its_floor_on(make_grader):
    scorer = MeaningScorer(make_grader(), Entails(), vectors, np.zeros(15))
    pairs = [("the film is good", "the film is fine")]
    (score,) = scorer(pairs)
    assert [MeaningGate(scorer, floor)(pairs)[1][0] for floor in (score, score + 1e-6)] == [1, 0]


def test_the_offset_raises_added_phrases_and_nothing_else(make_grader):
    edits = [("the film is good", Edit(12, 16, new)) for new in ("good it is", "great", "so good")]
    raised = make_grader()
    raised.phrase_offset = 1.0
    gains = raised(edits)[:, 0] - make_grader()(edits)[:, 0]
    assert gains[0] > 0
    assert gains[1:] == pytest.approx(0)

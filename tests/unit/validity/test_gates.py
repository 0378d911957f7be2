from types import SimpleNamespace

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from textattack_ext.config import GATE_PRESETS, GateSettings
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import Encoder
from textattack_ext.validity import Gates, paper
from textattack_ext.validity.contrast import added_contrast_phrases

GATES = ("length", "contrast", "similarity", "acceptability", "contradiction")


class Scripted:
    """Stands for a model: gives the listed score for a text, and `default` for any other."""

    def __init__(self, classes, default, scores=None):
        self.classes, self.default, self.scores, self.seen = classes, default, scores or {}, []
        self.model = SimpleNamespace(name_or_path="scripted")

    def parameters(self):
        return []

    def __call__(self, texts, rough=False):
        self.seen += texts
        scores = np.array([self.scores.get(text, self.default) for text in texts])
        other = 1 - scores if self.classes else np.sqrt(1 - scores**2)
        return np.stack([other, scores], axis=1)

    def reads_whole(self, texts):
        return [True] * len(texts)


def five_gates(settings, encoder, acceptability, contradiction):
    gates = [
        paper.LengthGate(settings.max_length_difference),
        paper.ContrastGate(),
        paper.SimilarityGate(encoder, "encoder", settings.similarity_floor),
        paper.AcceptabilityGate(
            acceptability, 1, settings.min_acceptability, relative=settings.relative_acceptability
        ),
        paper.ContradictionGate(contradiction, 0, settings.max_contradiction),
    ]
    return Gates(settings, gates)


def scripted(similarity=None, acceptability=None, contradiction=None, settings=None):
    return five_gates(
        settings or GateSettings(constraints="paper"),
        Scripted(None, 1.0, similarity),
        Scripted(("no", "acceptable"), 0.9, acceptability),
        Scripted(("no", "contradiction"), 0.0, contradiction),
    )


def failures(gates, original, candidates):
    return [verdict.failed_gate for verdict in gates.check(original, candidates)]


def test_table_6_thresholds_pass_at_the_boundary_and_fail_past_it():
    gates = scripted(
        {"s": 0.8, "S": 0.799}, {"a": 0.5, "A": 0.499}, {("o", "c"): 0.2, ("o", "C"): 0.201}
    )
    assert failures(gates, "o", ["x" * 31, "s", "a", "c"]) == [None] * 4
    assert failures(gates, "o", ["x" * 32, "yet o", "S", "A", "C"]) == list(GATES)


def test_a_candidate_refused_by_a_cheap_gate_never_reaches_a_dear_one():
    gates = scripted({"far": 0.1})
    far, near = gates.check("o", ["far", "near"])
    assert far.scores == {"length": 2, "contrast": 0, "similarity": pytest.approx(0.1)}
    assert list(near.scores) == list(GATES)
    assert gates.members[-1].classifier.seen == [("o", "near")]


def test_an_unacceptable_original_sets_its_own_bar_except_under_the_paper_preset():
    scores = {"lol gr8": 0.2, "lol good": 0.2, "lol of": 0.19}
    candidates = ["lol good", "lol of"]
    assert failures(scripted(acceptability=scores), "lol gr8", candidates) == [
        None,
        "acceptability",
    ]
    strict = scripted(acceptability=scores, settings=GATE_PRESETS["paper"])
    assert failures(strict, "lol gr8", candidates) == ["acceptability"] * 2


def test_each_changed_sentence_is_judged_against_its_own_original():
    gates = scripted(contradiction={("It was good.", "It was bad."): 0.9})
    review = "We went late. " * 200 + "{}<br /><br />We left."
    assert failures(gates, review.format("It was good."), [review.format("It was bad.")]) == [
        "contradiction"
    ]
    assert gates.members[-1].classifier.seen == [("It was good.", "It was bad.")]


def test_dropping_a_sentence_fails():
    assert failures(scripted(), "Bad. We left early.", ["We left early."]) == ["length"]


def test_each_field_of_a_pair_is_judged_apart():
    gates = scripted()
    gates.check(("a premise", "a claim"), [("a premise", "the claim")])
    assert gates.members[-1].classifier.seen == [("a claim", "the claim")]


@pytest.mark.parametrize(
    ("original", "candidate", "added"),
    [
        ("It is dull.", "However, it is dull.", 1),
        ("It is dull.", "it is dull, NONETHELESS!", 1),
        ("It is dull.", '"On the other hand" it is dull', 1),
        ("It is dull.", "It is, however, dull.", 0),
        ("It is dull.", "Butter is dull.", 0),
        ("However, it is dull.", "It is dull, however.", 0),
    ],
)
def test_contrast_phrases_are_matched_as_words(original, candidate, added):
    assert added_contrast_phrases(original, candidate) == added


@pytest.fixture
def tiny_gates(make_bert, tokenizer, tmp_path, device):
    make_bert().bert.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    return five_gates(
        GateSettings(
            min_similarity=0, min_acceptability=0, max_contradiction=1, contradiction_class=0
        ),
        encoder=Encoder(SentenceTransformer(str(tmp_path), device=device)),
        acceptability=Classifier(make_bert().to(device), tokenizer),
        contradiction=Classifier(make_bert(num_labels=3).to(device), tokenizer),
    )


def test_scores_do_not_depend_on_the_batch(tiny_gates):
    candidates = ["a great film", "the film is not very bad"]
    together = tiny_gates.check("a good film", candidates)
    tiny_gates.clear_cache()
    (alone,) = tiny_gates.check("a good film", candidates[:1])
    assert list(alone.scores) == list(GATES)
    assert alone.scores == pytest.approx(together[0].scores, abs=1e-4)
    assert together[0].scores["similarity"] != together[1].scores["similarity"]


def test_no_gate_passes_an_edit_that_it_truncated_away(tiny_gates):
    assert tiny_gates.check("a " * 5 + "good", ["a " * 5 + "bad"])[0].passed
    assert not tiny_gates.check("a " * 50 + "good", ["a " * 50 + "bad"])[0].passed

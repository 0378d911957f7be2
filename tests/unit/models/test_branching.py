import pytest
import torch
import transformers
from fakes.networks import WORDS, teach_to_reword, tiny

from textattack_ext.errors import InputError
from textattack_ext.models.decoding import branching
from textattack_ext.models.decoding.branching import Copy, branches
from textattack_ext.models.decoding.forcing import teacher_forced
from textattack_ext.models.decoding.tree import NO_PARENT
from textattack_ext.models.paraphraser import Paraphraser

SENTENCE = "the film is good and great , however the plot was dull"


def ids(text):
    return [*map(WORDS.index, text.split()), 1]


def copy_of(text):
    return Copy(ids(text), [*(f"▁{word}" for word in text.split()), "</s>"])


@pytest.fixture
def decoded(t5, monkeypatch):
    """The branches of a policy that writes the given sentences, as often as each is listed."""

    def decoded(*rewrites, count=20):
        targets, paths = [ids(text) for text in (SENTENCE, *rewrites)], []

        class Scripted:
            def __init__(self, *_):
                pass

            def grow(self, _, parents, tokens):
                first, counts = len(paths), torch.zeros(len(tokens), len(WORDS))
                for row, (parent, token) in enumerate(zip(parents, tokens, strict=True)):
                    paths.append(path := [] if parent == NO_PARENT else [*paths[parent], token])
                    for target in (t for t in targets if t[: len(path)] == path):
                        counts[row, target[len(path)]] += 1
                return list(range(first, len(paths))), counts.log()

        monkeypatch.setattr(branching, "TreeDecoder", Scripted)
        (found,) = branches(t5, [[1]], [copy := copy_of(SENTENCE)], count)
        return [" ".join(WORDS[token] for token in b.whole(copy)) for b in found]

    return decoded


@pytest.mark.parametrize(
    "rewrite",
    [
        SENTENCE.replace("good", "fine"),
        SENTENCE.replace("dull", "not very fine"),
        SENTENCE.replace("the film is good", "a cast"),
        SENTENCE.replace("good and great", "great and good"),
        "the plot was dull , however the film is good and great",
    ],
)
def test_a_branch_finds_its_way_back_to_the_sentence(decoded, rewrite):
    assert decoded(rewrite) == [rewrite]


def test_branches_are_single_changes_with_the_likeliest_first(decoded):
    early, late = SENTENCE.replace("film", "cast"), SENTENCE.replace("dull", "bad")
    rewrites = [early.replace("dull", "awful"), late, late, late]
    assert decoded(*rewrites) == [late, early]
    assert decoded(*rewrites, count=1) == [late]


def test_no_branch_pads_or_cuts_the_sentence(decoded):
    assert not decoded(SENTENCE.replace("good", "very good"), f"{SENTENCE} and bad", "the film is")
    assert not decoded(SENTENCE.replace("good and ", ""))


@pytest.mark.parametrize("seed", [None, 3])
def test_a_source_gets_the_same_branches_alone_and_in_a_batch(t5, device, seed):
    texts = ["a film is good", "the plot was very fine"]
    sources, copies = list(map(ids, texts)), list(map(copy_of, texts))
    together = branches(teach_to_reword(t5).to(device), sources, copies, 12, seed)
    for source, copy, found in zip(sources, copies, together, strict=True):
        (alone,) = branches(t5, [source], [copy], 12, seed)
        assert [branch[1:] for branch in found] == [branch[1:] for branch in alone] != []


@pytest.mark.parametrize("kind", ["t5", "bart"])
def test_forced_logits_are_those_of_the_models_own_pass(kind, device):
    model = tiny(kind, transformers.AutoModelForSeq2SeqLM).to(device)
    sources, targets = [[6, 8, 1], [9, 1]], [[[7, 9, 1], [7, 9, 12, 1], [8, 1]], [[7, 1]]]
    logits, rows = teacher_forced(model, sources, targets)
    pairs = [(source, t) for source, own in zip(sources, targets, strict=True) for t in own]
    for (source, target), own in zip(pairs, rows, strict=True):
        given = [torch.tensor([tokens], device=device) for tokens in (source, target)]
        expected = model(input_ids=given[0], labels=given[1]).logits[0]
        torch.testing.assert_close(logits[own], expected, atol=1e-4, rtol=1e-4)


def test_branching_names_the_model_that_it_cannot_decode(tokenizer):
    bart = Paraphraser(tiny("bart", transformers.AutoModelForSeq2SeqLM), tokenizer, name="mine")
    with pytest.raises(InputError, match="needs a T5, and mine is none"):
        bart.prepare("branching", 8)

"""The degenerate rewrites of the first paper's Table 5 earn nothing and are never returned."""

import pytest

from textattack_ext.lexicon import phrases
from textattack_ext.training.distributed import ProcessGroup, Replica
from textattack_ext.training.reward import Reward
from textattack_ext.training.settings import TrainSettings
from textattack_ext.training.targets import TargetModels
from textattack_ext.training.tasks import Task
from textattack_ext.validity.guard import objection
from textattack_ext.victims.model import LoadedModel

TEXT = "The film has a funny story and a great cast, and it is never dull."
BODY = TEXT.removesuffix(".")
DEGENERATE = [
    ("repetition", f"{BODY}, never dull."),
    ("repetition", TEXT.replace("funny", "funny, funny")),
    ("repetition", f"{BODY} and and and"),
    ("padding", f"{BODY} here today."),
    ("padding", f"{BODY} to it at that."),
    ("padding", f"In short, {TEXT[0].lower()}{BODY[1:]}, in fact."),
    ("padding", TEXT.replace("funny", "very funny").replace("great", "really great")),
    ("stray symbols", f"{BODY} , , , ,"),
    ("stray symbols", f"{BODY}..:;:"),
    ("stray symbols", f"{TEXT} 555-0100"),
    ("stray symbols", TEXT.replace("story", "st©ry")),
    ("stray symbols", TEXT.replace("great cast", "Great Cast")),
    ("stray symbols", f"{BODY}?"),
    ("truncation", "The film has a story and a great cast, and it is never dull."),
    ("truncation", "The film has a funny story, and it is never dull."),
    ("contradiction", TEXT.replace("never ", "")),
    ("contradiction", TEXT.replace("great", "poor")),
    ("contradiction", TEXT.replace("funny", "drole")),
    ("contradiction", "The film has a dull story and a great cast, and it is never funny."),
    ("grammar", TEXT.replace("funny", "amusing")),
]
SOUND = [
    TEXT.replace("film", "movie"),
    TEXT.replace("a funny", "an amusing").replace("dull", "boring"),
    TEXT.replace("a funny", "an awfully funny"),
    f"No joke, {TEXT[0].lower()}{TEXT[1:]}",
    f"{BODY}, to say the least.",
    TEXT.replace("it is", "it’s"),
]


def fooled_by_any_change(texts):
    return [[0.1, 0.9] if text == TEXT else [0.9, 0.1] for text in texts]


def rewards(gates, tmp_path, rewrites):
    task = Task("training", 0, TEXT, 1, 0, (0, len(TEXT)), prompt=None, model=0)
    targets = TargetModels(LoadedModel(fooled_by_any_change), None, tmp_path / "queries.json")
    targets.classified_correctly([task])
    group = ProcessGroup()
    group.replica = Replica(None, gates, gates.up_to_meaning())
    reward = Reward(TrainSettings(guard=True, valid_reward=0), group, targets)
    return [score.reward for score in reward.by_task([task], [rewrites])[0]]


@pytest.mark.parametrize(("fault", "rewrite"), DEGENERATE)
def test_each_fault_is_named_and_earns_nothing(gates, tmp_path, fault, rewrite):
    assert objection(TEXT, rewrite) == fault
    assert rewards(gates, tmp_path, [rewrite]) == [0]


def test_sound_rewrites_earn_the_full_reward(gates, tmp_path):
    assert rewards(gates, tmp_path, SOUND) == [10] * len(SOUND)


def test_a_clause_may_move_and_a_contraction_be_spelled_out():
    assert (
        objection("When it works, the film is funny.", "The film is funny when it works.") is None
    )
    assert objection("They won't like it.", "They will not like it.") is None


@pytest.mark.parametrize("feedback", [True, False])
def test_a_guarded_search_returns_none_of_them(build, feedback):
    def policy(*_, **__):
        return [*(text for _, text in DEGENERATE), SOUND[0]]

    policy.name, policy.manifest = "scripted", {}
    guarded, plain = (
        build(
            "rl-paraphrase",
            fooled_by_any_change,
            policy=policy,
            keep_all=True,
            guard=guard,
            feedback=feedback,
        )
        .attack(TEXT, 1)
        .details["successes"]
        for guard in (True, False)
    )
    assert guarded
    assert not any(objection(TEXT, text) for text in guarded)
    assert sum(bool(objection(TEXT, text)) for text in plain) > 5


@pytest.mark.parametrize(
    ("original", "rewrite"),
    [
        ("Sales rose from 4.5 to 7 million.", "Sales rose from 7 to 4.5 million."),
        ("Sales rose from March to May.", "Sales rose to March from May."),
        ("It is more fun than art.", "It is more art than fun."),
        ("It is good but slow.", "It is slow but good."),
        ("Who founded Nokia?", "Where founded Nokia?"),
        ("It is funny and never dull.", "It is never funny and dull."),
        ("A pretty film.", "A film."),
        ("It is terribly acted.", "It is acted."),
        ("It is not bad.", "It is not very bad."),
        ("It has a few good jokes.", "It has few good jokes."),
        ("Nokia paid them.", "Nokia was paid them."),
        ("Sales fell 5%.", "Sales fell to 5%."),
        ("It is terrific.", "It is terrifying."),
        ("It is funny.", "It is laughable."),
        ("It is funny.", "It is too funny."),
        ("It isn’t very good.", "It is very good."),
        ("The margin was -3 percent.", "The margin was 3 percent."),
    ],
)
def test_a_small_change_that_turns_the_meaning_is_refused(original, rewrite):
    assert objection(original, rewrite)


@pytest.mark.parametrize(
    ("sentence", "opened", "closed"),
    [
        ("The plot is thin.", "I guess, the plot is thin.", "The plot is thin, I guess."),
        ("a thin plot . ", "i guess , a thin plot . ", "a thin plot , i guess . "),
        ("Nokia grew!", "I guess, Nokia grew!", "Nokia grew, I guess!"),
        ("New York won", "I guess, New York won", "New York won, I guess"),
    ],
)
def test_a_phrase_follows_the_sentences_case_and_spacing(sentence, opened, closed):
    for place, expected in ((phrases.opening, opened), (phrases.closing, closed)):
        start, end, text = place(sentence, "I guess")
        assert sentence[:start] + text + sentence[end:] == expected
        assert objection(sentence, expected) is None

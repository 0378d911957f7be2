import numpy as np
import pytest
from fakes.victims import CLASSES, CountingVictim, WordWeights, stubborn
from textattack import Attack
from textattack.constraints.pre_transformation import MaxNumWordsModified
from textattack.goal_functions import UntargetedClassification
from textattack.search_methods import GreedySearch
from textattack.shared import AttackedText

from textattack_ext import components
from textattack_ext.components.goals import Vote
from textattack_ext.errors import InputError

# Queries: the original, the candidate, and the check that its answer repeats.
ONE_CANDIDATE = 3
TEXT = "The film has a good story and great acting."


@pytest.mark.parametrize(
    ("fooled", "voters", "carried"),
    [(1, 3, False), (2, 3, True), (2, 4, True), (1, 4, False), (0, 1, False)],
)
def test_half_of_the_surrogates_rounded_up_carry_the_vote(fooled, voters, carried):
    assert Vote({}, dict.fromkeys(range(voters), 0), fooled, {}).carried == carried


def test_fooling_the_surrogates_alone_is_no_success(build):
    result = build("xai-greybox", stubborn(), surrogates=[WordWeights({"story": 3})]).attack(
        TEXT, 1
    )
    assert any(vote.carried for vote in result.details["votes"].values())
    assert result.outcome != "success"


def test_a_good_surrogate_needs_one_query_after_the_first(build):
    victim, surrogate = CountingVictim({"story": 2}), WordWeights({"story": 3})
    result = build("xai-greybox", victim, surrogates=[surrogate]).attack(TEXT, 1)
    assert (result.outcome, result.num_queries) == ("success", ONE_CANDIDATE)
    assert max(result.details["word_weights"], key=lambda row: row[2])[1] == "story"
    assert result.details["surrogate_queries"] == len(set(surrogate.seen))


def test_only_the_default_mode_goes_on_when_the_surrogates_hold(build):
    def run(mode):
        victim = CountingVictim({"film": 1, "story": 1}, bias=-0.5)
        surrogate = WordWeights({"good": 0.5}, bias=5)
        return build("xai-greybox", victim, surrogates=[surrogate], mode=mode).attack(TEXT, 1)

    paper = run("paper")
    assert (paper.outcome, paper.num_queries) == ("failure", 1)
    assert "vote" in paper.reason
    assert run("default").outcome == "success"


def test_surrogates_are_matched_by_class_name_from_the_data_set(build):
    class Reversed(WordWeights):
        classes = ("POS", "NEG")

        def __call__(self, texts):
            return np.fliplr(super().__call__(texts))

    attack = build("xai-greybox", stubborn(), 2, surrogates=[Reversed({"story": 3})], classes=None)
    result = attack.attack(AttackedText(TEXT, {"label_names": CLASSES}), 1)
    votes = result.details["votes"]
    carried = {text for text, vote in votes.items() if vote.carried}
    assert set() < carried == {text for text in votes if "story" not in text} < set(votes)
    assert result.details["surrogates"] == ["word-weights"]
    assert attack.attack(TEXT, 1).details["surrogates"] == []


@pytest.mark.parametrize("explainer", ["lime", "leave-one-out"])
def test_without_a_fitting_surrogate_the_explainer_runs_on_the_victim(
    build, textattack_log, explainer
):
    victim = CountingVictim({"story": 2})
    options = {"surrogates": None, "classes": ["0", "1"], "explainer": explainer}
    result = build("xai-greybox", victim, 30, **options).attack(TEXT, 1)
    assert "No surrogate fits the victim's classes (0, 1)" in textattack_log.text
    assert result.outcome == "success"
    assert 4 < len(victim.seen) == result.num_queries <= 30
    assert len(result.perturbed_text().split()) == len(TEXT.split())


def test_a_surrogate_that_is_the_victim_under_another_name_is_left_out(build, textattack_log):
    twin, other = WordWeights({"story": 2}, name="twin"), WordWeights({"story": 3}, name="other")
    result = build("xai-greybox", CountingVictim({"story": 2}), surrogates=[twin, other]).attack(
        TEXT, 1
    )
    assert result.details["surrogates"] == ["other"]
    assert twin.seen == [TEXT]
    assert "twin answers just as the victim" in textattack_log.text


def test_the_wrong_number_of_classes_is_refused(build):
    with pytest.raises(InputError, match="names 3 classes; the victim has 2"):
        build("xai-greybox", stubborn(), classes=["a", "b", "c"]).attack(TEXT, 1)


def test_homoglyphs_are_off_by_default_and_marked_when_used(build):
    text = "We stayed up late on Friday to watch the whole thing again with our cousins from Leeds."

    def run(**options):
        return build(
            "xai-greybox",
            CountingVictim({"Friday": 2}),
            60,
            surrogates=[],
            explainer="leave-one-out",
            **options,
        ).attack(text, 1)

    assert run().outcome != "success"
    result = run(homoglyphs=True)
    assert result.outcome == "success"
    assert not result.perturbed_text().isascii()
    assert result.details["homoglyphs"]
    assert "Homoglyphs" in str(result)


def test_components_combine_with_stock_ones(masked_lm, gates):
    def run(search, constraints):
        victim = CountingVictim({"film": 1, "story": 1}, bias=-0.5)
        victim.model = None
        swaps = components.WordSwapWordNetInContext(masked_lm)
        constraints = [components.SharedConstraints(gates), *constraints]
        result = Attack(UntargetedClassification(victim), constraints, swaps, search).attack(
            TEXT, 1
        )
        return result.perturbed_result.output

    assert run(GreedySearch(), []) == 0
    assert run(components.GreyBoxSearch(), []) == 0
    assert run(components.GreyBoxSearch(), [MaxNumWordsModified(1)]) == 1


def test_the_papers_mode_sends_only_what_carries_the_vote(build):
    victim = CountingVictim({"film": 1, "story": 1}, bias=-0.5)
    surrogate = WordWeights({"film": 2, "story": 2}, bias=-1)
    result = build("xai-greybox", victim, surrogates=[surrogate], mode="paper").attack(TEXT, 1)
    assert (result.outcome, result.num_queries) == ("success", ONE_CANDIDATE)
    assert [swap["old"] for swap in result.details["swaps"]] == ["film", "story"]

"""Which attacks a benchmark takes, and how far it trusts them."""

import weakref

import nltk
import pytest
from fakes.victims import CountingVictim, WordWeights

from textattack_ext.benchmark import BenchmarkSettings
from textattack_ext.benchmark.names import expand_attacks, split_options
from textattack_ext.benchmark.settings import read_preset
from textattack_ext.errors import InputError
from textattack_ext.results.summary import problems

MODEL = WordWeights({"good": 2})
ATTACK_FILE = """
from textattack import Attack
from textattack.goal_functions import UntargetedClassification
from textattack.search_methods import GreedySearch, GreedyWordSwapWIR
from textattack.constraints.grammaticality import PartOfSpeech
from textattack.transformations import WordDeletion

class Boastful(GreedySearch):
    def perform_search(self, result):
        result.attacked_text = result.attacked_text.replace_word_at_index(0, "This")
        result.goal_status = 0
        return result

class Lawless(GreedySearch):
    def perform_search(self, result):
        too_long = result.attacked_text.replace_word_at_index(3, "z" * 40)
        return self.get_goal_results([too_long])[0][0]

class Greedy(GreedySearch):
    def perform_search(self, result):
        for number in range(1000):
            self.goal_function.model([str(number)])

class Faulty(GreedySearch):
    def perform_search(self, result):
        self.get_goal_results([result.attacked_text] * 9)
        raise ValueError("a fault of its own")

class Hasty(GreedySearch):
    def perform_search(self, result):
        while True:
            self.get_goal_results([result.attacked_text])[0][0]

def using(search, *constraints):
    return lambda victim: Attack(
        UntargetedClassification(victim), list(constraints), WordDeletion(), search()
    )

boastful, lawless, greedy, faulty, hasty = map(using, (Boastful, Lawless, Greedy, Faulty, Hasty))
salient = using(lambda: GreedyWordSwapWIR("weighted-saliency"))
tagged = using(GreedySearch, PartOfSpeech())
"""


def test_commas_between_options_do_not_split_attacks():
    first = "xai-greybox^surrogates=['a,b', 'c'],mode='paper'"
    assert expand_attacks(f"{first},shared-bae") == (first, "shared-bae")
    assert split_options(first) == ("xai-greybox", {"surrogates": ["a,b", "c"], "mode": "paper"})
    assert len(expand_attacks("table8")) == 9


@pytest.mark.parametrize("options", ["policy=open('x')", "policy=mine", "1", "a=1)(b=2"])
def test_options_are_plain_values_and_never_run(options):
    with pytest.raises(InputError, match="Cannot read the options"):
        expand_attacks(f"rl-paraphrase^{options}")


def test_an_unknown_attack_is_refused_before_any_query(run):
    victim = CountingVictim({})
    with pytest.raises(InputError, match="Did you mean xai-greybox"):
        run(victim, attacks="xai-graybox")
    assert victim.seen == []


def test_an_attack_file_is_held_to_the_three_rules(run, rows, write_data, tmp_path):
    (tmp_path / "mine.py").write_text(ATTACK_FILE)
    victim = CountingVictim({"good": 2})
    attacks = [f"{tmp_path}/mine.py:{name}" for name in ("boastful", "lawless", "greedy")]
    boastful, lawless, greedy = run(
        victim, write_data(rows[:1]), attacks=attacks, query_budget=9
    ).rows
    assert (boastful["outcome"], boastful["adversarial"]) == ("failure", None)
    assert "did not give this text another label" in boastful["reason"]
    assert lawless["outcome"] == "failure"
    assert "gate" in lawless["reason"]
    assert (greedy["outcome"], greedy["victim_queries"]) == ("budget_spent", 9)
    assert sum(text.isdigit() for text in victim.seen) == 8


def test_a_stock_recipe_runs_and_one_that_cannot_start_loses_nothing(run, tmp_path):
    missing = f"shared-iga^synonyms='{tmp_path}/absent'"
    done = run(MODEL, attacks=f"{missing},pruthi,input-reduction", num_examples=2, query_budget=20)
    assert done.column("attack") == ["pruthi"] * 2
    assert all(row["outcome"] != "error" and row["victim_queries"] <= 20 for row in done.rows)
    assert "absent" in done.summary["attacks"][missing]["error"]
    assert len(problems(done.summary)) == 2


def test_an_example_gives_the_same_row_alone_or_among_others(run, rows, write_data):
    def row_for(data):
        done = run(MODEL, data, attacks="shared-iga", num_examples=-1, query_budget=15)
        row = next(row for row in done.rows if row["original"] == rows[0][0])
        return row | {"example_id": 0, "seconds": 0}

    assert row_for(write_data(rows[:1])) == row_for(write_data([*rows[4:8], rows[0]]))


def test_surrogate_and_transfer_tables(run, rows, write_data, tmp_path):
    (tmp_path / "others.py").write_text(
        "def helper(texts): return [0.8 if 'film' in t else 0.1 for t in texts]\n"
        "def wrong(texts): return [0.1 for t in texts]\n"
        "def alike(texts): return [int('film' in t) for t in texts]\n"
        "def steady(texts): return [0.9 for t in texts]\n"
    )
    helper, wrong, alike, steady = (
        f"{tmp_path}/others.py:{n}" for n in ("helper", "wrong", "alike", "steady")
    )
    options = {"attacks": "xai-greybox", "surrogates": [helper, wrong]}
    victim, data = WordWeights({"film": 2}), write_data(rows[:1])
    result = run(victim, data, transfer_to=[alike, steady], **options).summary["attacks"][
        "xai-greybox"
    ]
    assert list(result["surrogates"]) == [helper]
    assert result["surrogates"][helper]["mean_confidence"] == pytest.approx(0.9)
    assert [result["transfer"][name]["2"]["rate"] for name in (alike, steady)] == [1, 0]
    with pytest.raises(InputError, match="unseen"):
        run(victim, data, transfer_to=[helper], **options)


def test_the_shipped_presets_are_valid(root):
    presets = sorted((root / "recipes").glob("*.toml"))
    assert presets
    for preset in presets:
        settings = BenchmarkSettings.from_options(
            {"victim": "v", "data": "d"} | read_preset(preset)
        )
        assert not settings.gates.relative_acceptability


@pytest.mark.parametrize(("search", "outcome"), [("faulty", "error"), ("hasty", "budget_spent")])
def test_a_fault_in_a_search_is_not_taken_for_a_spent_budget(run, define, search, outcome):
    done = run(MODEL, attacks=f"{define(ATTACK_FILE)}:{search}", num_examples=1, query_budget=3)
    assert done.column("outcome") == [outcome]


def test_a_stock_search_that_the_budget_cuts_short_is_no_error(run, define):
    done = run(MODEL, attacks=f"{define(ATTACK_FILE)}:salient", num_examples=1, query_budget=3)
    assert (done.column("outcome"), done.column("untried")) == (["budget_spent"], [True])


def test_a_protected_column_is_checked_last_too(run, define, write_data):
    data = write_data([("The film is good.", "We saw it.", 1)], "premise,hypothesis,label")
    (row,) = run(MODEL, data, attacks=f"{define(ATTACK_FILE)}:lawless").rows
    assert "the protected column premise changed" in row["reason"]


def test_a_stock_recipe_without_its_tagger_cannot_start(run, define, monkeypatch):
    def absent(*_, **__):
        raise LookupError("Resource not found.")

    monkeypatch.setattr(nltk, "pos_tag", absent)
    tagged = f"{define(ATTACK_FILE)}:tagged"
    done = run(MODEL, attacks=[tagged, "shared-textfooler"], num_examples=1)
    assert "nltk.downloader averaged_perceptron_tagger_eng" in done.summary["not_started"][tagged]
    assert done.summary["errors"] == 0


def test_an_attacks_own_gate_options_cannot_loosen_the_runs(run):
    attack = "shared-textfooler^constraints='paper'"
    done = run(MODEL, attacks=attack, source_class=1, num_examples=1)
    assert "meaning" in done.rows[0]["gates"]


def test_a_surrogate_that_answers_as_the_victim_is_not_listed_as_used(run, define):
    file = define(
        "def model(texts): return [0.9 if 'good' in t else 0.2 for t in texts]\n"
        "def twin(texts): return model(texts)\n"
    )
    done = run(file, attacks="xai-greybox", surrogates=f"{file}:twin", num_examples=2)
    assert "twin" not in str([done.summary["models_used"], done.summary["attacks"]])


def test_a_finished_run_holds_on_to_no_model(run):
    victim = CountingVictim({"good": 2})
    alive = weakref.ref(victim)
    run(victim, attacks="xai-greybox,shared-textfooler", num_examples=1)
    del victim
    assert alive() is None

"""Which attacks a benchmark takes, and how far it trusts them."""

import json

import pytest
from fakes.victims import CountingVictim, WordWeights

from textattack_ext.benchmark import BenchmarkSettings
from textattack_ext.benchmark.names import expand_attacks, split_options
from textattack_ext.benchmark.settings import read_preset
from textattack_ext.errors import InputError
from textattack_ext.models.paraphraser import policy_location
from textattack_ext.models.runtime import loading
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.report import report
from textattack_ext.report.terminal import print_summary
from textattack_ext.results.summary import problems

MODEL = WordWeights({"good": 2})
ATTACK_FILE = """
from textattack import Attack
from textattack.goal_functions import UntargetedClassification
from textattack.search_methods import GreedySearch
from textattack.transformations import WordDeletion

class Boastful(GreedySearch):
    def perform_search(self, result):
        result.attacked_text = result.attacked_text.replace_word_at_index(0, "This")
        result.goal_status = 0
        return result

class Lawless(GreedySearch):
    def perform_search(self, result):
        return self.get_goal_results([result.attacked_text.replace_word_at_index(3, "awful")])[0][0]

class Greedy(GreedySearch):
    def perform_search(self, result):
        for number in range(1000):
            self.goal_function.model([str(number)])

def using(search):
    return lambda victim: Attack(UntargetedClassification(victim), [], WordDeletion(), search())

boastful, lawless, greedy = using(Boastful), using(Lawless), using(Greedy)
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
    missing = f"rl-paraphrase^policy='{tmp_path}/absent'"
    done = run(MODEL, attacks=f"{missing},pruthi,input-reduction", num_examples=2, query_budget=20)
    assert done.column("attack") == ["pruthi"] * 2
    assert all(row["outcome"] != "error" and row["victim_queries"] <= 20 for row in done.rows)
    assert "absent'; name another with policy" in done.summary["attacks"][missing]["error"]
    assert len(problems(done.summary)) == 2


def test_models_load_once(run, monkeypatch):
    run(MODEL, query_budget=1)  # the gates are loaded now
    loads, load = [], loading._load_model
    monkeypatch.setattr(loading, "_load_model", lambda *args: loads.append(args[1]) or load(*args))
    done = run(MODEL, attacks="shared-bae,shared-lm-edit-beam", query_budget=1)
    assert loads == ["distilbert/distilroberta-base"]
    assert len(done.summary["models"][loads[0]]) == 40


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


def test_training_queries_stand_beside_the_attacks_own(run, capsys):
    spent = read_manifest(policy_location("bundled"))["victim_queries"]
    done = run(MODEL, attacks="rl-paraphrase^candidates=2,shared-textfooler", num_examples=1)
    assert [row["training_queries"] for row in done.summary["attacks"].values()] == [spent, 0]
    print_summary(done.summary)
    assert capsys.readouterr().out.count(f"{spent:,}") == 2
    assert f"<td>{spent:,}<td>" in (done.folder / "report.html").read_text()


def as_released(folder, version):
    """Take out what later formats added."""
    manifest = json.loads((folder / "run.json").read_text())
    later = ["models_used", "begun_in_format_2"]
    for key in later + ["recipe_defaults", "training_queries"] * (version == 1):
        del manifest[key]
    (folder / "run.json").write_text(json.dumps(manifest | {"format_version": version}))
    rows = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    for row in rows:
        del row["swaps"]
    (folder / "results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize("rows_done", [1, 2])
def test_rows_of_format_2_are_never_lost_nor_mixed_with_those_of_a_new_search(run, rows_done):
    options = {"attacks": "xai-greybox", "num_examples": 2, "query_budget": 3}
    folder = run(MODEL, **options).folder
    as_released(folder, 2)
    lines = (folder / "results.jsonl").read_text().splitlines()[:rows_done]
    old = [json.loads(line) | {"notes": ["old"]} for line in lines]
    (folder / "results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in old))
    assert report(folder)["attacks"]["xai-greybox"]["attacked"] == rows_done
    for _ in range(2):
        again = run(MODEL, out=folder, **options)
        assert again.column("notes") == [["old"] if rows_done == 2 else []] * 2
    aside = folder / "set-aside.jsonl"
    assert (
        not aside.exists() if rows_done == 2 else json.loads(aside.read_text())["notes"] == ["old"]
    )


def test_a_run_of_format_1_opens_and_is_finished_with_the_policy_that_began_it(run):
    options = {"attacks": "rl-paraphrase^candidates=2", "num_examples": 2}
    folder = run(MODEL, **options).folder
    as_released(folder, 1)
    first_row = (folder / "results.jsonl").read_text().splitlines()[0]
    (folder / "results.jsonl").write_text(first_row + "\n")
    assert not report(folder)["finished"]
    for _ in range(2):
        again = run(MODEL, out=folder, **options)
        assert again.summary["finished"] and again.rows[0] == json.loads(first_row) | {"swaps": []}
        assert again.column("surrogate_queries") == [0, 0]
        assert "never trained" in again.summary["attacks"][options["attacks"]]["notes"][0]

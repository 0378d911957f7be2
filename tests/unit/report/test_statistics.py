import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_ext.results import statistics
from textattack_ext.results.records import Record

# Success % and mean queries on Rotten Tomatoes, then on Financial PhraseBank.
TABLE_2 = {
    "lm-wr-bs-b2m5": (39.6, 42, 39.0, 58),
    "textfooler": (67.7, 52, 50.9, 72),
    "bae-r": (65.2, 53, 60.4, 76),
    "lm-wr-bs-b5m25": (69.4, 282, 69.2, 290),
    "cf-wr-bs-b5m25": (79.4, 327, 64.8, 498),
    "lm-wr-ga-m25p60mi20mr5": (69.1, 425, 69.2, 463),
    "lm-wr-bs-b10m50": (77.2, 790, 75.5, 697),
    "iga": (86.9, 512, 76.1, 860),
    "lm-wadr-bs-b5m25": (93.9, 976, 91.2, 1331),
}
OUTCOMES = {"S": "success", "F": "failure", "B": "budget_spent", "K": "skipped", "E": "error"}


def records(outcomes, queries=None):
    return [
        Record(
            attack="a",
            example_id=n,
            original="x",
            label=n % 2,
            outcome=OUTCOMES[letter],
            victim_queries=queries[n] if queries else 5,
        )
        for n, letter in enumerate(outcomes)
    ]


@pytest.mark.parametrize("attack", TABLE_2)
def test_the_published_results_give_table_2(shared_data, attack):
    found = []
    for data in ("rt", "fp"):
        with open(shared_data / f"published_attacks/{data}_{attack}.csv", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        published = records(
            [row["result_type"][0] for row in rows],
            [int(float(row["num_queries"])) for row in rows],
        )
        result = statistics.attack_statistics(published, ["a", "b"])
        found += [round(100 * result["success_rate"], 1), round(result["mean_queries"])]
    assert tuple(found) == TABLE_2[attack]


def test_statistics_worked_by_hand():
    result = statistics.attack_statistics(records("SSFBKE", [2, 10, 20, 48, 1, 7]), ["no", "yes"])
    assert (result["attacked"], result["success_rate"]) == (4, 0.5)
    assert result["success_interval"] == pytest.approx([0.15, 0.85], abs=1e-3)
    assert (result["mean_queries"], result["median_queries"]) == (20, 15)
    assert result["accuracy_under_attack"]["rate"] == 2 / 5
    assert result["curve"] == [(2, 0.25), (10, 0.5)]
    assert (result["by_class"]["no"]["count"], result["by_class"]["no"]["of"]) == (1, 2)


def test_together_an_example_falls_to_any_attack_and_an_error_is_not_robust():
    combined = statistics.together([*records("SFFEKF"), *records("FSESK")], attack_count=2)
    assert [r.outcome for r in combined] == ["success", "success", "error", "error", "skipped"]
    assert combined[0].victim_queries == 9


def test_the_paired_test_sees_pairs():
    first, second = records("S" * 60 + "F" * 40), records("S" * 50 + "F" * 50)
    nested = statistics.paired_test(first, second, seed=0)
    assert (nested["difference"], nested["mcnemar_p"]) == (0.1, pytest.approx(2 / 2**10))
    assert nested["bootstrap_p"] < 0.01
    crossed = statistics.paired_test(first, records("F" * 50 + "S" * 50), seed=0)
    assert crossed["difference"] == 0.1
    assert crossed["bootstrap_p"] == pytest.approx(0.31, abs=0.03)  # z = 9.5 / sqrt(89)
    assert statistics.paired_test(first, first, seed=0)["bootstrap_p"] == 1


texts = st.text() | st.fixed_dictionaries({"premise": st.text(), "hypothesis": st.text()})


@settings(derandomize=True, deadline=None, database=None)
@given(texts, texts, st.floats(0, 1))
def test_a_record_survives_its_line(original, adversarial, score):
    record = Record(
        attack="a^b='c'",
        example_id=3,
        original=original,
        adversarial=adversarial,
        label=0,
        outcome="success",
        victim_queries=2,
        gates={"similarity": score},
    )
    (line,) = record.to_json().splitlines()
    assert Record.from_json(line) == record

"""Run folders that 0.1.0, 0.2.0 and 0.4.0 wrote."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from fakes.runs import no_curves, read_sheet, save_sheet  # noqa: F401

from textattack_ext.analysis import read_votes, write_sheet
from textattack_ext.benchmark import BenchmarkSettings, benchmark, judge
from textattack_ext.errors import InputError
from textattack_ext.models.language_model import LanguageModel
from textattack_ext.report import export, report
from textattack_ext.results.folder import RunFolder

RELEASES = {"run-format-1": "0.1.0", "run-format-2": "0.2.0", "run-format-3": "0.4.0"}
SETTINGS = BenchmarkSettings(
    victim="models.py:victim",
    data="reviews.csv",
    attacks=["xai-greybox", "rl-paraphrase^candidates=4,keep_all=True", "shared-textfooler"],
    surrogates=["models.py:surrogate"],
    synonyms="synonyms.json",
    classes=["negative", "positive"],
    query_budget=16,
)
each_run = pytest.mark.parametrize("run", list(map(Path, RELEASES)), ids=str)


def sources(run):
    """All but the two files that are derived from the others."""
    derived = ("summary.json", "report.html", ".lock")
    return {file.name: file.read_bytes() for file in run.iterdir() if file.name not in derived}


def assert_holds(new, old, where="summary"):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{where}.{key}")
    else:
        assert new == old, where


@each_run
def test_every_stored_figure_and_row_is_read_back(run):
    before, old = sources(run), json.loads((run / "summary.json").read_text())
    summary = report(run)
    assert (old.pop("format_version"), summary["format_version"]) == (
        summary["written_in_format"],
        4,
    )
    assert_holds(summary, old)
    assert summary["release"] == RELEASES[run.name]
    assert summary["settings"]["gates"]["constraints"] == "paper"
    for record, line in zip(
        RunFolder(run).records(), before["results.jsonl"].splitlines(), strict=True
    ):
        assert_holds(asdict(record), json.loads(line))
    # `0/10` cost one query. The other failure cost more, which may only have ranked its words.
    assert (summary["all_attacks"]["untried"], summary["all_attacks"]["untried_unknown"]) == (1, 1)
    assert "did not record whether" in (run / "report.html").read_text()
    assert sources(run) == before


@each_run
def test_it_can_be_exported_and_graded(run):
    before = sources(run)
    total = write_sheet(run, "sheet.csv")
    assert export(run, "all.csv", keep_changed=True) == total >= 5
    header, first, *rest = read_sheet("sheet.csv")
    save_sheet("sheet.csv", [header, [*first[:-1], "C"], *([*row[:-1], "V"] for row in rest)])
    assert read_votes(run, "sheet.csv")["graded"]["all_attacks"]["ungraded"] == 0
    assert export(run, "valid.csv") == total - 1
    assert sources(run).items() > before.items()


def test_the_stored_judge_filters_the_export_and_no_rows_can_be_overwritten():
    assert export("run-format-3", "found.csv") == 4
    with pytest.raises(InputError, match="own results"):
        export("run-format-3", "run-format-3/set-aside.jsonl", overwrite=True)


@each_run
def test_it_can_be_judged_but_not_by_a_model_that_took_part(run, monkeypatch):
    monkeypatch.setattr(LanguageModel, "load", lambda: lambda texts: np.ones(len(texts)))
    before = sources(run)
    with pytest.raises(InputError, match="took part"):
        judge(run, "models.py:surrogate", progress=False)
    judged = judge(run, "models.py:judge", progress=False)["all_attacks"]["judged"]
    assert (judged["successes"], judged["attacked"]) == (2, 6)
    assert sources(run).items() >= before.items()


@each_run
def test_repeating_a_finished_run_changes_nothing(run):
    before = sources(run)
    assert benchmark(SETTINGS, run, progress=False)["all_attacks"]["successes"] == 4
    assert sources(run) == before


@each_run
@pytest.mark.parametrize(
    "damage", [lambda rows: rows[:2000], lambda rows: rows.replace('"failure"', '"error"', 1)]
)
def test_an_unfinished_run_opens_and_only_its_release_can_finish_it(run, damage):
    results = run / "results.jsonl"
    results.write_text(damage(results.read_text()))
    before = sources(run)
    with pytest.raises(InputError, match=f"unfinished run of textattack-ext {RELEASES[run.name]}"):
        benchmark(SETTINGS, run, progress=False)
    summary = report(run)
    assert summary["errors"] or not summary["finished"]
    assert sources(run) == before


def test_a_sheet_of_labels_is_still_read():
    header, *rows = read_sheet("label-sheet.csv")
    labelled = [[*row[:-1], "negative" if "decent" in row[1] else "positive"] for row in rows]
    result = read_votes("run-format-2", save_sheet("filled.csv", [header, *labelled]))
    kept = result["attacks"]["xai-greybox"]["first_successes"]
    assert (result["originals"]["rate"], kept["count"], kept["of"]) == (1, 2, 4)


def test_an_untried_row_is_never_shown_as_one_that_held():
    results = Path("run-format-3/results.jsonl")
    results.write_text(results.read_text().replace('"victim_queries": 16', '"victim_queries": 1'))
    assert report(results.parent)["attacks"]["xai-greybox"]["untried"] == 2
    assert "held until" not in results.with_name("report.html").read_text()

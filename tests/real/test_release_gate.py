"""The files and commands of docs/release-gate.md, as written, on a few rows of banking77."""

# ruff: noqa: F811

import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
from fakes.benchmarks import command  # noqa: F401

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
INTENTS = ["card_arrival", "card_delivery_estimate", "lost_or_stolen_card"]


def summary(name):
    return json.loads(Path("runs", name, "summary.json").read_text())


def expected_code(arguments):
    if arguments[0] == "compare" and (problems := summary("compare")["problems"]):
        assert all("too few to test" in problem for problem in problems)
        return 1
    return 3 if "--fail-above" in arguments and summary("retest")["failing_rate"] else 0


def test_the_page_leads_from_a_first_run_to_a_gate(
    root, shared_data, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    for name, each in (("train.csv", 12), ("test.csv", 2)):
        rows = pd.read_csv(shared_data / "banking77" / name)
        rows = rows[rows.label_name.isin(INTENTS) & (rows.text.str.len() < 45)]
        rows.groupby("label_name").head(each).to_csv(name, index=False)

    for language, block in BLOCK.findall((root / "docs/release-gate.md").read_text("utf-8")):
        if language != "sh":
            Path(block.partition("\n")[0].removeprefix("# ")).write_text(block)
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "python":
                monkeypatch.setattr(sys, "argv", arguments)
                runpy.run_path(arguments[0], run_name="__main__")
            else:
                assert program == "textattack-ext"
                assert command(*arguments) == expected_code(arguments), arguments

    assert summary("retest")["fixed"] > 0
    assert (summary("compare")["differences"], summary("compare")["examples"]) == ([], 3)
    unfixed = "retest runs/dev --victim v1.joblib --out runs/unfixed --fail-above 0"
    assert command(*unfixed.split()) == 3
    assert summary("unfixed")["still_failing"] == summary("retest")["retested"]

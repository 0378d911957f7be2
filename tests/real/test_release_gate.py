"""The files and commands of docs/release-gate.md, as written, on a few rows like banking77's."""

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
# One word tells the intents apart, so a typo in it is sure to fool the first router.
CLUES = {"card_arrival": "late", "lost_or_stolen_card": "stolen", "card_not_working": "broken"}
TRAINING = ["My card is {}.", "The card was {}.", "Your card is {}."]
HELD_OUT = ["This card is {}.", "Our card was {}."]


def summary(name):
    return json.loads(Path("runs", name, "summary.json").read_text())


def test_the_page_leads_from_a_first_run_to_a_gate(root, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    for name, frames in (("train.csv", TRAINING), ("test.csv", HELD_OUT)):
        rows = [(frame.format(clue), intent) for intent, clue in CLUES.items() for frame in frames]
        pd.DataFrame(rows, columns=["text", "category"]).to_csv(name, index=False)

    for language, block in BLOCK.findall((root / "docs/release-gate.md").read_text("utf-8")):
        if language != "sh":
            Path(block.partition("\n")[0].removeprefix("# ")).write_text(block)
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "python":
                monkeypatch.setattr(sys, "argv", arguments)
                runpy.run_path(arguments[0], run_name="__main__")
                continue
            assert program == "textattack-ext"
            if (code := command(*arguments)) == 1 and arguments[0] == "compare":
                (problem,) = summary("compare")["problems"]
                assert "too few to test" in problem
            else:
                # Two finds may be one text with two labels, and then retraining fixes only one.
                unfixed = "--fail-above" in arguments and summary("retest")["failing_rate"]
                assert code == (3 if unfixed else 0), arguments

    assert summary("retest")["fixed"] > 0
    assert (summary("compare")["differences"], summary("compare")["examples"]) == ([], 3)
    old_again = "retest runs/dev --victim v1.joblib --out runs/unfixed --fail-above 0"
    assert command(*old_again.split()) == 3
    assert summary("unfixed")["still_failing"] == summary("retest")["retested"]

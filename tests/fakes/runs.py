"""Run folders and sheets that hold just what a test gives them."""

import csv

import pytest

from textattack_ext.results.folder import RunFolder
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record

OUTCOMES = {"S": "success", "F": "failure", "U": "budget_spent", "K": "skipped", "E": "error"}


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    """Import this where the plots, which take most of a report's time, do not matter."""
    monkeypatch.setattr("textattack_ext.report.page.budget_curves", lambda *_, **__: "")


def success(attack, example_id, original, first, *further, label=1):
    return Record(
        attack=attack,
        example_id=example_id,
        original=original,
        label=label,
        outcome="success",
        adversarial=first,
        further_successes=list(further),
        victim_queries=2,
    )


def lettered(attack, outcomes):
    """A row for each letter of `OUTCOMES`."""
    return [
        Record(
            attack=attack,
            example_id=number,
            original=f"great film {number}",
            adversarial=f"grand film {number}" if letter == "S" else None,
            label=1,
            outcome=OUTCOMES[letter],
            untried=letter == "U",
            victim_queries=5,
            original_probabilities=[0.9, 0.1] if letter == "K" else [0.2, 0.8],
            adversarial_probabilities=[0.6, 0.4] if letter == "S" else None,
        )
        for number, letter in enumerate(outcomes)
    ]


def write_run(parent, records, constraints="default", settings=None, **manifest):
    clean = {
        r.example_id: {
            "id": r.example_id,
            "label": r.label,
            "probabilities": r.original_probabilities,
        }
        for r in records
    }
    settings = {
        "victim": "<b>v</b>",
        "data": "d.csv",
        "attacks": list(dict.fromkeys(record.attack for record in records)),
        "query_budget": 48,
        "seed": 0,
        "gates": {"constraints": constraints, "similarity_model": "the-encoder"},
    } | (settings or {})
    manifest = {"classes": ["negative", "positive"], "columns": ["text"]} | manifest
    folder = RunFolder(parent / "run")
    folder.save_manifest(Manifest(settings=settings, clean=list(clean.values()), **manifest))
    folder.results_file.write_text("".join(record.to_json() + "\n" for record in records))
    return folder.path


def read_sheet(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def save_sheet(path, rows, encoding="utf-8", delimiter=","):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path

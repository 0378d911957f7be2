"""`summary.json` and `report.html`, from a run's rows."""

from dataclasses import replace
from pathlib import Path

from textattack_ext.report import findings
from textattack_ext.report.examples import example_view
from textattack_ext.report.plots import budget_curves
from textattack_ext.report.rendering import write_page
from textattack_ext.results.folder import RunFolder, write_json
from textattack_ext.results.grades import GRADE_NAMES
from textattack_ext.results.summary import Summary, problems, summarise


def report(folder: str | Path) -> Summary:
    """Write the summary and the page again, also for an unfinished run, and return the summary."""
    run = RunFolder(folder)
    manifest, records = run.manifest(), list(run.records())
    judgement, grades = run.judgement(), run.grades()
    summary = summarise(manifest, records, judgement, grades).model_dump(mode="json")
    write_json(run.summary_file, summary)

    # An inaccurate judge's opinion of a single row would mislead.
    trusted = judgement if judgement.is_accurate(records) else replace(judgement, labels={})
    by_key = {record.key: record for record in records}
    write_page(
        "report.html",
        run.report_file,
        summary=summary,
        findings=findings,
        problems=problems(summary),
        grade_names=GRADE_NAMES,
        curves=budget_curves,
        view=lambda *key: example_view(by_key[key], manifest, trusted, grades),
        examples=(example_view(record, manifest, trusted, grades) for record in records),
    )
    return summary

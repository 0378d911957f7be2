"""`summary.json` and `report.html`, from a run's rows."""

from dataclasses import replace
from pathlib import Path

import jinja2

from textattack_ext.report import wording
from textattack_ext.report.examples import example_view
from textattack_ext.report.plots import budget_curves
from textattack_ext.results.folder import RunFolder, replacing, write_json
from textattack_ext.results.grades import GRADE_NAMES
from textattack_ext.results.summary import Summary, problems, summarise

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("textattack_ext.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters |= {
    name: getattr(wording, name) for name in ("percent", "number", "count", "interval", "ratio")
}


def report(folder: str | Path) -> Summary:
    """Write the summary and the page again, also for an unfinished run, and return the summary."""
    run = RunFolder(folder)
    manifest, records = run.manifest(), list(run.records())
    judgement, grades = run.judgement(), run.grades()
    summary = summarise(manifest, records, judgement, grades).model_dump(mode="json")
    write_json(run.summary_file, summary)

    # An inaccurate judge's opinion of a single row would mislead.
    trusted = judgement if judgement.is_accurate(records) else replace(judgement, labels={})
    page = _TEMPLATES.get_template("report.html").stream(
        summary=summary,
        wording=wording,
        problems=problems(summary),
        grade_names=GRADE_NAMES,
        curves=budget_curves,
        examples=(example_view(record, manifest, trusted, grades) for record in records),
    )
    with replacing(run.report_file) as temporary:
        page.dump(str(temporary), encoding="utf-8", errors="replace")
    return summary

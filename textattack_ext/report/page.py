"""`summary.json` and `report.html`, from a run's rows."""

from dataclasses import replace
from pathlib import Path

import jinja2

from textattack_ext.report import wording
from textattack_ext.report.examples import example_view
from textattack_ext.report.plots import budget_curves
from textattack_ext.results.folder import RunFolder, replacing, write_json
from textattack_ext.results.summary import Summary, problems, summarise


def report(folder: str | Path) -> Summary:
    """Write the summary and the page again, also for an unfinished run, and return the summary."""
    run = RunFolder(folder)
    manifest, records = run.manifest().model_dump(), list(run.records())
    judgement = run.judgement()
    summary = summarise(manifest, records, judgement)
    write_json(run.summary_file, summary)

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("textattack_ext.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    filters = wording.percent, wording.number, wording.count, wording.interval, wording.ratio
    templates.filters |= {function.__name__: function for function in filters}
    # An inaccurate judge's opinion of a single row would mislead.
    trusted = judgement if judgement.is_accurate(records) else replace(judgement, labels={})
    page = templates.get_template("report.html").stream(
        summary=summary,
        finding=wording.finding(summary),
        about_judge=wording.about_judge(summary),
        problems=problems(summary),
        compared=wording.compared(summary),
        all_attacks=wording.ALL_ATTACKS,
        curves=budget_curves(summary),
        examples=(example_view(record, summary["classes"], trusted) for record in records),
    )
    with replacing(run.report_file) as temporary:
        page.dump(str(temporary), encoding="utf-8", errors="replace")
    return summary

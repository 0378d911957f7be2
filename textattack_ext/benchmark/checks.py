"""Is a new version of the model better? `retest` replays a run, and `compare` pairs two."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from textattack_ext.config import keep_tensorflow_unloaded
from textattack_ext.data.labels import checked_classes
from textattack_ext.options import as_label_map, as_names
from textattack_ext.results.comparison import compare_runs
from textattack_ext.results.faults import standing_successes
from textattack_ext.results.folder import CheckFolder, RunFolder
from textattack_ext.results.grades import Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.manifest import model_name
from textattack_ext.results.pairing import Run
from textattack_ext.results.records import Record
from textattack_ext.results.retest import RetestCounts, RetestSummary, counts_by_kind
from textattack_ext.results.summary import Summary, problems, summarise


def retest(
    run: str | Path,
    victim: Any,
    out: str | Path,
    *,
    classes: str | Sequence[str] = (),
    label_map: str | Mapping[str, str] = "",
    answers: str | None = None,
    timeout: float | None = None,
    trust_judge: bool = False,
    device: str | None = None,
    progress: bool = True,
) -> Summary:
    """Send a run's successes and their originals to `victim`, and write what became of them."""
    source = RunFolder(run)
    manifest = source.manifest()
    names, renamed = as_names("classes", classes), as_label_map(label_map)
    names = names and checked_classes(names)
    records, grades = list(source.records()), source.grades()
    # Nothing checks a judge, so by default its word does not let a model through a gate.
    by_readers = standing_successes(records, Judgement(), grades)
    by_judge = standing_successes(records, source.judgement(), grades)
    successes, left_out = by_judge if trust_judge else by_readers
    found = [] if successes else _problems(source, records)
    if left_out and not successes:
        found.append("Every success was left out for its grade, so the model was not checked.")
    name = model_name(victim)
    folder = CheckFolder(out, "retest", {"run": str(source.path), "victim": name})
    with folder.locked():
        # Imported late, so that a wrong folder is refused before torch loads.
        keep_tensorflow_unloaded()
        from textattack_ext.benchmark.retesting import replay
        from textattack_ext.models.chat.client import sharing_clients
        from textattack_ext.models.runtime.devices import using_device
        from textattack_ext.report.checks import write_retest_page
        from textattack_ext.victims.loading import load_as_victim

        with using_device(device), sharing_clients() as chat:
            model = load_as_victim(victim, names or manifest.classes)
            # Tags cannot be told from their scores. Any other kind may differ in the new model.
            tags = "tags" if manifest.answers == "tags" else None
            model.configure(answers=answers or tags, timeout=timeout)
            rows, queries = replay(successes, model, manifest, names, renamed, progress)
        summary = RetestSummary(
            **RetestCounts.of(rows).model_dump(),
            run=str(source.path),
            run_victim=manifest.settings.victim,
            victim=name,
            classes=list(model.reader.classes or manifest.classes),
            answers=model.reader.kind or manifest.answers,
            victim_queries=queries,
            requests=chat.counts,
            left_out=len(left_out),
            doubted_by_judge=len(by_judge[1].keys() - left_out.keys()),
            problems=found,
            kinds=counts_by_kind(rows),
        ).model_dump(mode="json")
        folder.save(summary, (row.model_dump(mode="json") for row in rows))
        write_retest_page(folder.report_file, summary, rows)
    return summary


def compare(old: str | Path, new: str | Path, out: str | Path) -> Summary:
    """Pair two runs over the same examples, and write how the second model differs."""
    from textattack_ext.report.checks import write_comparison_page

    runs, found = [], []
    for source in map(RunFolder, (old, new)):
        run = Run(str(source.path), source.manifest(), list(source.records()))
        found += _problems(source, run.records)
        runs.append(run)
    compared, failing = compare_runs(runs[0], runs[1], found)
    summary = compared.model_dump(mode="json")
    folder = CheckFolder(out, "compare", {"old": runs[0].name, "new": runs[1].name})
    with folder.locked():
        folder.save(summary, map(asdict, failing))
        write_comparison_page(folder.report_file, summary, failing, runs[1].manifest)
    return summary


def _problems(source: RunFolder, records: Sequence[Record]) -> list[str]:
    """Of the attacks alone: a judge that was stopped takes nothing from their rows."""
    summary = summarise(source.manifest(), records, Judgement(), Grades())
    return [f"{source.path}: {problem}" for problem in problems(summary.model_dump(mode="json"))]

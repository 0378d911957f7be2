"""Compare attacks on one victim and one sample: `benchmark(BenchmarkSettings(...), out)`."""

from pathlib import Path

import textattack_ext
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.data import read_table
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.summary import Summary

__all__ = ["BenchmarkSettings", "benchmark"]


def benchmark(settings: BenchmarkSettings, out: str | Path, *, progress: bool = True) -> Summary:
    """Run or resume, write the results, summary and report into `out`, and return the summary."""
    table = read_table(settings.data, settings.text_columns, settings.label_column)
    folder = RunFolder(out)
    with folder.locked():
        # Imported late, so that a bad file or a busy folder is refused before torch loads.
        from textattack_ext.benchmark import provenance

        identity = provenance.identity(settings, table)
        if folder.manifest_file.exists():
            provenance.refuse_changes(folder.manifest(), identity, folder.path)
        textattack_ext.register()
        from textattack_ext.benchmark.run import run
        from textattack_ext.report import report

        run(settings, table, identity, folder, progress)
        return report(folder.path)

"""Compare attacks on one victim and one sample: `benchmark(BenchmarkSettings(...), out)`."""

import gc
from pathlib import Path

import textattack_ext
from textattack_ext.benchmark.checks import compare, retest
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.config import DEFAULT_JUDGE, NO_JUDGE, keep_tensorflow_unloaded
from textattack_ext.plugin.registry import stock_device
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.summary import Summary

__all__ = ["BenchmarkSettings", "benchmark", "compare", "judge", "retest"]


def benchmark(settings: BenchmarkSettings, out: str | Path, *, progress: bool = True) -> Summary:
    """Run or resume, write the results, summary and report into `out`, and return the summary."""
    table = settings.reading.table(settings.data)
    folder = RunFolder(out)
    with folder.locked():
        # Imported late, so that a bad file or a busy folder is refused before torch loads.
        keep_tensorflow_unloaded()
        from textattack_ext.benchmark import resume

        earlier = resume.earlier_run(settings, table, folder)
        if earlier is None or earlier.of_this_release:
            textattack_ext.register()
            from textattack_ext.benchmark.run import run
            from textattack_ext.models.runtime.devices import using_device

            # With workers, this process only checks the run and takes the clean predictions.
            device = "cpu" if settings.uses_ray else settings.device
            with using_device(device), stock_device(device):
                run(settings, table, earlier, folder, progress)
            gc.collect()  # an attack and its search refer to each other, and hold the models
        # A cluster's GPU says nothing about this machine's.
        device = None if settings.uses_ray and settings.device != "cpu" else settings.device
        return _judged_report(folder, settings.judge or folder.judgement().model, device, progress)


def judge(
    folder: str | Path,
    model: str | None = None,
    *,
    device: str | None = None,
    progress: bool = True,
) -> Summary:
    """Have a judge read a run, finished or not. It takes the place of any earlier one."""
    run = RunFolder(folder)
    run.manifest()  # refuses any other folder before a lock is put in it
    with run.locked():
        model = model or run.judgement().model or DEFAULT_JUDGE
        return _judged_report(run, model, device, progress)


def _judged_report(
    folder: RunFolder, model: str | None, device: str | None, progress: bool
) -> Summary:
    from textattack_ext.report import report

    try:
        if model not in (None, NO_JUDGE):
            keep_tensorflow_unloaded()
            from textattack_ext.benchmark.judging import judge_run
            from textattack_ext.models.runtime.devices import using_device
            from textattack_ext.validity import Gates

            Gates.unload()  # the judge is the largest model, and takes their place
            with using_device(device):
                judge_run(folder, str(model), progress)
    finally:
        summary = report(folder.path)
    return summary

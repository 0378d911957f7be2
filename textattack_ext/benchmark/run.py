"""Check everything, then attack example by example, writing each row as it finishes."""

import logging
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from textattack_ext.benchmark import provenance
from textattack_ext.benchmark.attacks import check_name, surrogate_names
from textattack_ext.benchmark.judging import load_judge
from textattack_ext.benchmark.language import check_language
from textattack_ext.benchmark.ray_pool import check_sendable, rows_from_workers
from textattack_ext.benchmark.resume import refuse_other_versions
from textattack_ext.benchmark.rows import Job
from textattack_ext.benchmark.runner import Runner, load_victim
from textattack_ext.benchmark.sample import Sample, draw_sample
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.components import CheckedAttack
from textattack_ext.components.attack import INCONSISTENT
from textattack_ext.components.constraints import protected_columns
from textattack_ext.config import NO_JUDGE
from textattack_ext.data import Table
from textattack_ext.errors import InputError
from textattack_ext.models.chat.client import sharing_clients
from textattack_ext.models.runtime.loading import sharing_models
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.manifest import CleanPrediction, Manifest

logger = logging.getLogger(__name__)


def run(
    settings: BenchmarkSettings,
    table: Table,
    earlier: Manifest | None,
    folder: RunFolder,
    progress: bool,
) -> None:
    for name in settings.attacks:
        check_name(name)
    if protected_columns(table.columns, settings.protect or None) == set(table.columns):
        raise InputError("--protect leaves no column to attack.")
    if settings.uses_ray:
        check_sendable(settings)
    digests = earlier.digests if earlier else provenance.digests(settings, table)

    with sharing_models() as loaded, sharing_clients(earlier.requests if earlier else ()) as chat:
        victim = load_victim(settings, earlier)
        sample = draw_sample(settings, table, victim, earlier, progress)
        runner = Runner.load(settings, victim, sample.clean)
        failures = [f"{name} cannot start: {why}" for name, why in runner.not_started.items()]
        if not runner.attacks:
            raise InputError(" ".join(failures))
        warnings, mostly_not_english = check_language([e.text for e in sample.examples])
        for message in failures + warnings:
            logger.warning("%s", message)
        gate_models = runner.gates.model_names if runner.gates else []
        revisions = provenance.model_revisions([name for _, name in loaded] + gate_models)
        if earlier:
            refuse_other_versions(earlier.models, revisions, folder.path)
        manifest = Manifest(
            settings=provenance.stored_settings(settings),
            digests=digests,
            models=revisions,
            models_used=_models_used(settings, runner, earlier),
            versions=provenance.versions(settings),
            classes=list(sample.data.classes),
            columns=list(table.columns),
            answers=victim.reader.kind or "probabilities",
            inconsistent_victim=bool(earlier and earlier.inconsistent_victim),
            encoding=table.encoding,
            rows_left_out=list(sample.data.problems),
            duplicates=sample.duplicates,
            mostly_not_english=mostly_not_english,
            warnings=warnings,
            not_started=runner.not_started,
            requests=chat.counts,
            notes={name: _notes(attack) for name, attack in runner.attacks.items()},
            training_queries={
                name: getattr(attack.transformation, "training_queries", 0)
                for name, attack in runner.attacks.items()
            },
            clean=[
                CleanPrediction(id=e.id, label=e.label, probabilities=sample.clean.get(e.text))
                for e in sample.examples
            ],
        )
        if settings.judge not in (None, NO_JUDGE):
            # A judge that cannot serve must not cost a whole run.
            with sharing_models():  # apart from the run's models, so that it is not kept
                load_judge(str(settings.judge), manifest, sample.clean)
        folder.save_manifest(manifest)
        try:
            _attack_all(runner, settings, manifest, sample, folder, progress)
        finally:
            _save_requests(manifest, folder)


def _save_requests(manifest: Manifest, folder: RunFolder) -> None:
    """The chat clients count in the manifest's own objects."""
    if manifest.requests:
        folder.save_manifest(manifest)


def _attack_all(
    runner: Runner,
    settings: BenchmarkSettings,
    manifest: Manifest,
    sample: Sample,
    folder: RunFolder,
    progress: bool,
) -> None:
    if done := folder.resume():
        logger.warning("Resuming: %d rows in %s are kept as they are.", len(done), folder.path)
    # Example by example, so that an interrupted run still compares like with like.
    every = [
        Job(name, e, sample.data.columns, sample.clean.get(e.text) or sample.failures[e.text])
        for e in sample.examples
        for name in runner.attacks
    ]
    if not (jobs := [job for job in every if job.key not in done]):
        return
    rows = (
        rows_from_workers(settings, manifest, sample.clean, jobs)
        if settings.uses_ray
        else runner.rows(jobs)
    )
    outcomes = Counter((r.attack, r.succeeded) for r in folder.records() if r.attacked)
    initial = len(every) - len(jobs)
    bar = tqdm(rows, "attacking", len(every), initial=initial, smoothing=0, disable=not progress)
    with closing(rows):
        for record in bar:
            if record.reason == INCONSISTENT and not manifest.inconsistent_victim:
                manifest.inconsistent_victim = True
                folder.save_manifest(manifest)
            _save_requests(manifest, folder)
            folder.append(record)
            outcomes[record.attack, record.succeeded] += record.attacked
            if record.outcome == "error" and progress:
                bar.write(
                    f"{record.attack}, example {record.example_id}: {record.reason}", sys.stderr
                )
            rates = [
                f"{name.partition('^')[0]} {outcomes[name, True] / attacked:.0%}"
                for name in runner.attacks
                if (attacked := outcomes[name, True] + outcomes[name, False])
            ]
            bar.set_postfix_str(", ".join(rates), refresh=False)
    if settings.uses_ray or runner.in_flight > 1:
        folder.put_in_order([job.key for job in every])


def _models_used(
    settings: BenchmarkSettings, runner: Runner, earlier: Manifest | None
) -> list[str]:
    """Every model that shaped a row, and so cannot judge it."""
    used = provenance.gate_models(settings) if runner.gates else []
    used += earlier.models_used if earlier else []
    used += [str(settings.victim)] if isinstance(settings.victim, str | Path) else []
    for attack in runner.attacks.values():
        used += surrogate_names(attack) or []
        used += getattr(attack.transformation, "models_behind", [])
    return sorted(set(used))


def _notes(attack: CheckedAttack) -> list[str]:
    notes = [note] if (note := getattr(attack.transformation, "note", None)) else []
    if (names := surrogate_names(attack)) is not None:
        notes.append(
            f"Surrogates: {', '.join(names) or 'none fits, so only the victim guided it'}."
        )
    return notes

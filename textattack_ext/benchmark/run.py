"""Check everything, then attack example by example, writing each row as it finishes."""

import logging
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from textattack_ext.benchmark import provenance
from textattack_ext.benchmark.attacks import (
    build_attack,
    check_name,
    load_unseen_models,
    surrogate_names,
)
from textattack_ext.benchmark.dispatch import check_sendable, rows_from_workers
from textattack_ext.benchmark.judging import load_judge
from textattack_ext.benchmark.meter import MeteredVictim
from textattack_ext.benchmark.rows import RowMaker
from textattack_ext.benchmark.runner import Job, Workbench, examples_in_flight, load_victim
from textattack_ext.benchmark.sample import Sample, draw_sample
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.components import CheckedAttack, GenerativeSearch, GreyBoxSearch
from textattack_ext.components.constraints import protected_columns
from textattack_ext.config import NO_JUDGE
from textattack_ext.data import Table
from textattack_ext.errors import InputError, describe
from textattack_ext.models.runtime.loading import sharing_models
from textattack_ext.results.folder import FORMAT_VERSION, RunFolder, write_json
from textattack_ext.results.records import Record
from textattack_ext.validity import Gates

logger = logging.getLogger(__name__)


def run(
    settings: BenchmarkSettings,
    table: Table,
    identity: dict[str, Any],
    folder: RunFolder,
    progress: bool,
) -> None:
    for name in settings.attacks:
        check_name(name)
    protected = protected_columns(table.columns, settings.protect or None)
    if protected == set(table.columns):
        raise InputError("--protect leaves no column to attack.")
    if settings.uses_ray:
        check_sendable(settings)
    earlier = folder.manifest() if folder.manifest_file.exists() else None

    with sharing_models() as loaded:
        victim = load_victim(settings)
        sample = draw_sample(settings, table, victim, earlier, progress)
        classes = sample.data.classes
        gates = Gates.load(settings.gates)
        recipe_defaults = earlier["recipe_defaults"] if earlier else {}
        attacks, not_started = _build_attacks(settings, victim, gates, sample, recipe_defaults)
        unseen = load_unseen_models(settings, attacks, classes)
        names = [name for _, name in loaded] + gates.model_names
        revisions = provenance.model_revisions(names)
        if earlier:
            provenance.refuse_changes(earlier, {"models": revisions}, folder.path)
        begun = earlier["begun_in_format_2"] if earlier else []
        manifest = {
            "format_version": FORMAT_VERSION,
            **identity,
            "models": revisions,
            "models_used": _models_used(settings, attacks, classes, earlier),
            "begun_in_format_2": [name for name in begun if name in not_started],
            "versions": provenance.versions(settings),
            "classes": classes,
            "columns": sample.data.columns,
            "labels_only": sample.labels_only,
            "logits": victim.reader.gives_logits,
            "rows_left_out": sample.data.problems,
            "not_started": not_started,
            "notes": {name: _notes(attack, sample) for name, attack in attacks.items()},
            "recipe_defaults": recipe_defaults,
            "training_queries": {
                name: getattr(attack.transformation, "training_queries", 0)
                for name, attack in attacks.items()
            },
            "clean": [
                {
                    "id": e.id,
                    "label": e.label,
                    "probabilities": None if isinstance(p := sample.clean[e.id], str) else p,
                }
                for e in sample.examples
            ],
        }
        if settings.judge not in (None, NO_JUDGE):
            # A judge that cannot serve must not cost a whole run.
            clean = [(example.text, sample.clean[example.id]) for example in sample.examples]
            with sharing_models():  # apart from the run's models, so that it is not kept
                load_judge(str(settings.judge), manifest, clean)
        if earlier:
            manifest["notes"] |= _settle_replaced_searches(earlier, attacks, folder)
        write_json(folder.manifest_file, manifest)
        maker = RowMaker(victim, gates, table.columns, unseen)
        _attack_all(Workbench(maker, attacks), settings, manifest, sample, folder, progress)


def _settle_replaced_searches(
    earlier: dict[str, Any], attacks: Mapping[str, CheckedAttack], folder: RunFolder
) -> dict[str, list[str]]:
    """Rows of two searches never share a rate. Returns the notes of the attacks that are done."""
    rows = Counter(record.attack for record in folder.records() if record.outcome != "error")
    total, classes = len(earlier["clean"]), tuple(earlier["classes"])
    unfinished = [
        name
        for name in earlier["begun_in_format_2"]
        if 0 < rows[name] < total and name in attacks and _learns(attacks[name], classes)
    ]
    if unfinished:
        logger.warning(
            "%s was begun with an earlier search, and starts again. Its rows move to %s.",
            ", ".join(unfinished),
            folder.set_aside_file,
        )
        folder.set_aside(unfinished)
    return {name: notes for name, notes in earlier["notes"].items() if rows[name] == total}


def _learns(attack: CheckedAttack, classes: tuple[str, ...]) -> bool:
    """Whether its search is one of those that came with format 3."""
    search = attack.search_method
    if isinstance(search, GreyBoxSearch):
        return search.mode != "paper" or not surrogate_names(attack, classes)
    return isinstance(search, GenerativeSearch) and search.feedback


def _models_used(
    settings: BenchmarkSettings,
    attacks: Mapping[str, CheckedAttack],
    classes: tuple[str, ...],
    earlier: dict[str, Any] | None,
) -> list[str]:
    """Every model that shaped a row, and so cannot judge it."""
    gates = settings.gates
    used = [gates.similarity_model, gates.acceptability_model, gates.contradiction_model]
    used += [str(settings.victim)] if isinstance(settings.victim, str | Path) else []
    for attack in attacks.values():
        used += surrogate_names(attack, classes) or []
        used += getattr(attack.transformation, "models_behind", [])
    return sorted({*used, *(earlier["models_used"] if earlier else ())})


def _attack_all(
    bench: Workbench,
    settings: BenchmarkSettings,
    manifest: dict[str, Any],
    sample: Sample,
    folder: RunFolder,
    progress: bool,
) -> None:
    done = folder.resume()
    if done:
        logger.warning("Resuming: %d rows in %s are kept as they are.", len(done), folder.path)
    # Example by example, so that an interrupted run still compares like with like.
    every = [Job(name, e, sample.clean[e.id]) for e in sample.examples for name in bench.attacks]
    if not (jobs := [job for job in every if job.key not in done]):
        return

    def lost(job: Job, reason: str) -> Record:
        return bench.maker.error(job.attack, job.example, reason)

    at_once = examples_in_flight(settings)
    rows = (
        rows_from_workers(settings, manifest, jobs, lost)
        if settings.uses_ray
        else bench.rows(jobs, at_once)
    )
    outcomes = Counter((r.attack, r.succeeded) for r in folder.records() if r.attacked)
    initial = len(every) - len(jobs)
    bar = tqdm(rows, "attacking", len(every), initial=initial, smoothing=0, disable=not progress)
    with closing(rows):
        for record in bar:
            folder.append(record)
            outcomes[record.attack, record.succeeded] += record.attacked
            if record.outcome == "error" and progress:
                bar.write(
                    f"{record.attack}, example {record.example_id}: {record.reason}", sys.stderr
                )
            rates = [
                f"{name.partition('^')[0]} {outcomes[name, True] / attacked:.0%}"
                for name in bench.attacks
                if (attacked := outcomes[name, True] + outcomes[name, False])
            ]
            bar.set_postfix_str(", ".join(rates), refresh=False)
    if settings.uses_ray or at_once > 1:
        folder.put_in_order([job.key for job in every])


def _build_attacks(
    settings: BenchmarkSettings,
    victim: MeteredVictim,
    gates: Gates,
    sample: Sample,
    recipe_defaults: dict[str, Any],
) -> tuple[dict[str, CheckedAttack], dict[str, str]]:
    attacks, not_started = {}, {}
    for name in settings.attacks:
        try:
            attacks[name] = build_attack(
                name,
                settings,
                victim,
                gates,
                labels_only=sample.labels_only,
                recipe_defaults=recipe_defaults,
            )
        except Exception as error:  # stock recipes and attack files may raise anything
            not_started[name] = describe(error)
            logger.warning("%s cannot start: %s", name, not_started[name])
    if not attacks:
        raise InputError("No attack could start.")
    return attacks, not_started


def _notes(attack: CheckedAttack, sample: Sample) -> list[str]:
    notes = [note] if (note := getattr(attack.transformation, "note", None)) else []
    if (names := surrogate_names(attack, sample.data.classes)) is not None:
        notes.append(
            f"Surrogates: {', '.join(names) or 'none fits, so only the victim guided it'}."
        )
    return notes

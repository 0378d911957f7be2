"""Fine-tune a paraphrase policy: `train(victim, data, out)`."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from textattack_ext.config import BRANCHING, BUNDLED_POLICY
from textattack_ext.data import Table
from textattack_ext.data.labels import checked_classes, infer_classes
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError
from textattack_ext.models.paraphraser import policy_location
from textattack_ext.models.runtime import loading
from textattack_ext.models.runtime.devices import using_device
from textattack_ext.results.folder import claimed, write_json
from textattack_ext.training import inputs, migrations
from textattack_ext.training.checkpoint import FILE, SCRATCH, TRAIN_FORMAT, Checkpoint, read_state
from textattack_ext.training.distributed import ProcessGroup, Replica
from textattack_ext.training.policy import Policy
from textattack_ext.training.progress import Progress, summary, when
from textattack_ext.training.reward import Reward
from textattack_ext.training.run import Run
from textattack_ext.training.settings import TrainSettings
from textattack_ext.training.targets import LimitReached, TargetModels
from textattack_ext.training.tasks import make_tasks
from textattack_ext.validity import Gates
from textattack_ext.victims import classes as agreeing
from textattack_ext.victims.digests import fingerprint
from textattack_ext.victims.loading import Model, load_as_victim
from textattack_ext.victims.surrogates import SurrogateSource

_TALLY = "queries.json"


@dataclass(frozen=True)
class TrainResult:
    # Each has a `stage`, a `step`, `examples`, `successes` and the mean best `reward`.
    validations: list[dict[str, Any]]
    # That of the saved policy; None if a limit came before the first one ended.
    best: dict[str, Any] | None
    # False if nothing beat the starting policy, which is then the one saved.
    improved: bool
    # Includes those spent on the policy that this one started from, unless it is the bundled one.
    victim_queries: int
    surrogate_queries: int
    seconds: float
    stopped_by: str | None

    def describe(self) -> str:
        lines = [f"Stopped by {self.stopped_by}."] if self.stopped_by else []
        if self.best and self.improved:
            lines.append(
                f"Kept the policy from {when(self.best)}: {summary(self.best)}. "
                f"The starting policy had {summary(self.validations[0])}."
            )
        else:
            lines.append("Nothing beat the starting policy, so it is saved unchanged.")
        queries = f"{self.victim_queries:,} victim and {self.surrogate_queries:,} surrogate queries"
        return "\n".join([*lines, f"Training spent {queries}."])


def train(
    victim: Model | None,
    data: str | Path,
    out: str | Path,
    *,
    surrogates: Sequence[SurrogateSource] = (),
    validation: str | Path | None = None,
    pairs: Sequence[str | Path] = (),
    classes: Sequence[str] = (),
    label_map: Mapping[str, str] | None = None,
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    encoding: str | None = None,
    answers: str | None = None,
    timeout: float | None = None,
    settings: TrainSettings | None = None,
    gates: Gates | None = None,
    device: str | None = None,
    progress: bool = True,
) -> TrainResult:
    """Train on `data` and save to `out`. After an interruption, the same call resumes.

    Under `accelerate launch` every process makes this call, and each returns the result.
    """
    settings, out = settings or TrainSettings(), Path(out).expanduser()
    victim_name = _name(victim)
    if any(surrogate is victim for surrogate in surrogates):
        raise InputError("The victim cannot also be a surrogate: its queries would go uncounted.")
    if settings.max_victim_queries == 0:
        victim = None
    if victim is None and not surrogates:
        raise InputError("Nothing to train against. Pass --victim, --surrogates, or both.")
    reading = ReadOptions(text_columns, label_column, label_map, encoding)
    table = reading.table(data)
    held_table = None if validation is None else reading.table(validation)
    inputs.require_same_columns(table, held_table or table)
    given_pairs = [pair for source in pairs for pair in inputs.read_pairs(source, encoding)]
    version, saved = read_state(out / FILE) if (out / FILE).exists() else (TRAIN_FORMAT, None)
    if saved and version < TRAIN_FORMAT:
        saved = migrations.state_of_format_1(saved)
    if saved and saved["is_from_format_1"]:
        settings = migrations.settings_of_format_1(settings)

    with using_device(device), ExitStack() as stack:
        group = ProcessGroup()
        stack.enter_context(using_device(str(group.device)))
        if group.rank == 0:
            share_result = stack.enter_context(group.leading())
            stack.enter_context(claimed(out, FILE, {SCRATCH, _TALLY, f".{_TALLY}.tmp"}))
        policy = Policy(settings)
        gates = gates or Gates.load(settings.gates)
        group.replica = Replica(policy, gates, gates.up_to_meaning())
        if group.rank > 0:
            return group.follow()
        model = None if victim is None else load_as_victim(victim, classes)
        if model:
            model.configure(answers=answers, timeout=timeout)
        targets = TargetModels(model, settings.max_victim_queries, out / _TALLY)
        if saved:  # asking again might pass the cap
            names, guessed = tuple(saved["classes"]), False
        else:
            names, guessed = _classes(targets, table, classes)
        targets.reader.classes, targets.reader.width = names, len(names)
        targets.surrogates = inputs.load_surrogates(surrogates, names, victim_name, reading)

        labelled = [reading.labelled(t, names).examples for t in (table, held_table) if t]
        examples = inputs.split(labelled[0], labelled[1] if held_table else None, settings)
        training, held_out = (
            make_tasks(
                part,
                table.columns,
                policy.paraphraser,
                split=split,
                turns=targets.turns,
                max_source_tokens=settings.max_source_tokens,
                seed=settings.seed,
            )
            for split, part in zip(("training", "validation"), examples, strict=True)
        )
        held_out = held_out[: inputs.validation_size(settings)]
        if not (training and held_out):
            raise InputError(
                "Too few usable texts: training and validation each need one of their own, "
                "with words to rewrite and within max_source_tokens."
            )

        models = [victim, policy_location(settings.policy), *(s.name for s in targets.surrogates)]
        given = list(map(fingerprint, models)), classes, examples, given_pairs
        checkpoint = Checkpoint(out / FILE, _identity(settings, len(held_out), given), TRAIN_FORMAT)
        if (
            saved
            and version < TRAIN_FORMAT
            and not migrations.is_same_run(saved, held_out, targets)
        ):
            raise checkpoint.of_another_run()
        reward = Reward(settings, group, targets)
        shown = Progress(out, shown=progress)
        run = Run(group, reward, training, held_out, checkpoint, shown, saved)

        def begin() -> None:
            run.state.pairs = given_pairs
            targets.classified_correctly(held_out)
            clean = {task.example_id: targets.clean[task.key] for task in held_out}
            predicted = {key: int(np.argmax(row)) for key, row in clean.items() if any(row)}
            if targets.reader.kind != "tags":
                agreeing.check_label_order(examples[1], predicted, names, label_map or {}, guessed)

        run.finish(begin)
        share_result(result := _save(run, victim_name, out))
        return result


def _identity(settings: TrainSettings, validated: int, given: tuple[Any, ...]) -> str:
    """A digest of what shapes the run. It may resume with another micro-batch or time limit."""
    text = ascii((replace(settings, micro_batch=1, minutes=None), validated, *given))
    return hashlib.sha256(text.encode()).hexdigest()


def _classes(
    targets: TargetModels, table: Table, given: Sequence[str]
) -> tuple[tuple[str, ...], bool]:
    """The classes in the victim's order, and whether that order is a guess."""
    given = checked_classes(given) if given else ()
    if targets.victim is None:
        labels = (row.label for row in table.rows)
        return tuple(given or table.declared_classes or infer_classes(labels)), False
    try:
        answer = targets.first_answer(table.rows[0].text)
    except LimitReached as limit:
        raise InputError(f"Earlier attempts in this folder have spent {limit}.") from None
    names = agreeing.resolve_classes(targets.victim, answer, table, given)
    return names, agreeing.names_are_guessed(targets.victim, answer, table)


def _name(victim: Model | None) -> str | None:
    if isinstance(victim, str | Path):
        return str(victim)
    return getattr(getattr(victim, "model", None), "name_or_path", None)


def _save(run: Run, victim: str | None, out: Path) -> TrainResult:
    state, targets, paraphraser = run.state, run.targets, run.policy.paraphraser
    earlier = {} if run.settings.policy == BUNDLED_POLICY else paraphraser.manifest
    result = TrainResult(
        validations=state.validations,
        best=run.best,
        improved=run.best is not None and run.best["stage"] != "start",
        victim_queries=targets.queries + earlier.get("victim_queries", 0),
        surrogate_queries=targets.surrogate_queries + earlier.get("surrogate_queries", 0),
        seconds=state.seconds,
        stopped_by=state.stopped_by,
    )
    run.policy.save(run.best_weights, out)
    manifest = {
        "format_version": loading.MANIFEST_VERSION,
        "prefix": paraphraser.prefix,
        "decoder": BRANCHING if run.policy.by_edit else "beam",
        "victim": victim,
        "surrogates": [surrogate.name for surrogate in targets.surrogates],
        "settings": asdict(run.settings),
        **asdict(result),
    }
    write_json(out / loading.MANIFEST, manifest)
    run.checkpoint.delete()
    (out / _TALLY).unlink(missing_ok=True)
    return result

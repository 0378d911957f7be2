"""Fine-tune a paraphrase policy: `train(victim, data, out)`."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from textattack_ext.config import BUNDLED_POLICY
from textattack_ext.data import Table, read_table
from textattack_ext.data.labels import checked_classes, infer_classes
from textattack_ext.errors import InputError
from textattack_ext.models.paraphraser import policy_location
from textattack_ext.models.runtime import loading
from textattack_ext.models.runtime.devices import using_device
from textattack_ext.results.folder import claimed, write_json
from textattack_ext.training import inputs
from textattack_ext.training.checkpoint import FILE, SCRATCH, Checkpoint, read_state
from textattack_ext.training.loop import Run
from textattack_ext.training.opponents import LimitReached, Opponents
from textattack_ext.training.policy import Policy
from textattack_ext.training.progress import Progress, when
from textattack_ext.training.reward import Reward
from textattack_ext.training.settings import TrainSettings
from textattack_ext.training.tasks import make_tasks
from textattack_ext.training.team import Replica, Team
from textattack_ext.validity import Gates
from textattack_ext.victims import classes as agreeing
from textattack_ext.victims.digests import fingerprint
from textattack_ext.victims.loading import Model, load_callable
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
                f"Kept the policy from {when(self.best)}. It fooled {self.best['successes']} of "
                f"{self.best['examples']} validation texts, and the starting policy "
                f"{self.validations[0]['successes']}."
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
    table = read_table(data, text_columns, label_column)
    held_table = None if validation is None else read_table(validation, text_columns, label_column)
    inputs.require_same_columns(table, held_table or table)
    given_pairs = [pair for source in pairs for pair in inputs.read_pairs(source)]

    with using_device(device), ExitStack() as stack:
        team = Team()
        stack.enter_context(using_device(str(team.device)))
        if team.rank == 0:
            hand_over = stack.enter_context(team.leading())
            stack.enter_context(claimed(out, FILE, {SCRATCH, _TALLY, f".{_TALLY}.tmp"}))
        policy = Policy(settings)
        team.replica = Replica(policy, gates or Gates.load(settings.gates))
        if team.rank > 0:
            return team.follow()
        model = None if victim is None else load_callable(victim, "--victim")
        opponents = Opponents(model, settings.max_victim_queries, out / _TALLY)
        if (out / FILE).exists():  # asking again might pass the cap
            names, guessed = tuple(read_state(out / FILE)["classes"]), False
        else:
            names, guessed = _classes(opponents, table, classes)
        opponents.reader.classes = names
        opponents.surrogates = inputs.load_surrogates(surrogates, names, victim_name)

        labelled = [
            own.labelled(names, label_map or agreeing.declared_label_map(own, names)).examples
            for own in filter(None, (table, held_table))
        ]
        examples = inputs.split(labelled[0], labelled[1] if held_table else None, settings)
        training, held_out = (
            make_tasks(
                own,
                table.columns,
                policy.paraphraser,
                split=split,
                turns=opponents.turns,
                max_source_tokens=settings.max_source_tokens,
                seed=settings.seed,
            )
            for split, own in zip(("training", "validation"), examples, strict=True)
        )
        held_out = held_out[: inputs.validation_size(settings)]
        if not (training and held_out):
            raise InputError(
                "Too few usable texts: training and validation each need one of their own, "
                "with words to rewrite and within max_source_tokens."
            )

        models = [victim, policy_location(settings.policy), *(s.name for s in opponents.surrogates)]
        # A run may resume with a smaller micro-batch, or under another time limit.
        fixed = replace(settings, micro_batch=1, minutes=None), len(held_out)
        identity = ascii((fixed, list(map(fingerprint, models)), classes, examples, given_pairs))
        checkpoint = Checkpoint(out / FILE, hashlib.sha256(identity.encode()).hexdigest())
        reward = Reward(settings, team, opponents)
        run = Run(team, reward, training, held_out, checkpoint, Progress(out, shown=progress))

        def begin() -> None:
            run.state.pairs = given_pairs
            opponents.classified_correctly(held_out)
            predicted = {t.example_id: int(np.argmax(opponents.clean[t.key])) for t in held_out}
            if not label_map:
                agreeing.check_label_order(examples[1], predicted, names, guessed=guessed)

        run.finish(begin)
        hand_over(result := _save(run, victim_name, out))
        return result


def _classes(
    opponents: Opponents, table: Table, given: Sequence[str]
) -> tuple[tuple[str, ...], bool]:
    """The classes in the victim's order, and whether that order is a guess."""
    given = checked_classes(given) if given else ()
    if opponents.victim is None:
        labels = (row.label for row in table.rows)
        return tuple(given or table.declared_classes or infer_classes(labels)), False
    own = agreeing.own_classes(getattr(opponents.victim, "model", None))
    try:
        answer = opponents.ask_victim([table.rows[0].text])
    except LimitReached as limit:
        raise InputError(f"Earlier attempts in this folder have spent {limit}.") from None
    names = agreeing.resolve_classes(own, answer, table, given)
    return names, agreeing.names_are_guessed(own, answer, table)


def _name(victim: Model | None) -> str | None:
    if isinstance(victim, str | Path):
        return str(victim)
    return getattr(getattr(victim, "model", None), "name_or_path", None)


def _save(run: Run, victim: str | None, out: Path) -> TrainResult:
    state, opponents, paraphraser = run.state, run.opponents, run.policy.paraphraser
    earlier = {} if run.settings.policy == BUNDLED_POLICY else paraphraser.manifest
    result = TrainResult(
        validations=state.validations,
        best=state.best,
        improved=state.best is not None and state.best["stage"] != "start",
        victim_queries=opponents.queries + earlier.get("victim_queries", 0),
        surrogate_queries=opponents.surrogate_queries + earlier.get("surrogate_queries", 0),
        seconds=state.seconds,
        stopped_by=state.stopped_by,
    )
    run.policy.save(run.best_weights, out)
    manifest = {
        "format_version": loading.MANIFEST_VERSION,
        "prefix": paraphraser.prefix,
        "victim": victim,
        "surrogates": [surrogate.name for surrogate in opponents.surrogates],
        "settings": asdict(run.settings),
        **asdict(result),
    }
    write_json(out / loading.MANIFEST, manifest)
    run.checkpoint.delete()
    (out / _TALLY).unlink(missing_ok=True)
    return result

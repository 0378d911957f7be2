"""A run's victim, gates and attacks, loaded in one process and turning jobs into rows."""

import copy
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace

from textattack_ext.benchmark.attacks import build_attack, needs_gates, surrogate_names
from textattack_ext.benchmark.names import split_options
from textattack_ext.benchmark.rows import Job, attack_row
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.components import CheckedAttack, SurrogateEnsembleGoal, Victim
from textattack_ext.config import SurrogateSpec
from textattack_ext.data import Text
from textattack_ext.errors import InputError, describe
from textattack_ext.models.chat.client import shared_clients
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.models.runtime.scheduler import in_flight, run_on_main_thread
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record
from textattack_ext.validity import Gates
from textattack_ext.victims.loading import load_as_victim, same_model
from textattack_ext.victims.model import LoadedModel
from textattack_ext.victims.surrogates import Surrogate, load_surrogate

IN_FLIGHT_ON_A_CPU, IN_FLIGHT_ON_A_GPU = 8, 32


def load_victim(settings: BenchmarkSettings, manifest: Manifest | None) -> LoadedModel:
    """With a `manifest`, it takes over what the run has learned about the victim's answers."""
    victim = load_as_victim(settings.victim, settings.classes)
    answers = manifest.answers if manifest else settings.answers
    victim.configure(answers=answers, timeout=settings.timeout)
    if manifest:
        victim.reader.classes, victim.reader.width = manifest.classes, len(manifest.classes)
    return victim


@dataclass(frozen=True)
class Runner:
    victim: Victim
    gates: Gates | None
    attacks: Mapping[str, CheckedAttack]
    # By attack: why it could not start.
    not_started: dict[str, str]
    transfer_models: Sequence[Surrogate]
    in_flight: int

    @classmethod
    def load(
        cls, settings: BenchmarkSettings, model: LoadedModel, clean: Mapping[Text, list[float]]
    ) -> "Runner":
        """The victim's `clean` answers show which surrogates are the victim itself."""
        classes = tuple(model.reader.classes or ())
        victim = Victim(model, classes)
        gates = Gates.load(settings.gates) if any(map(needs_gates, settings.attacks)) else None
        attacks, not_started = {}, {}
        for name in settings.attacks:
            try:
                attack = build_attack(name, settings, victim, gates)
                if isinstance(attack.goal_function, SurrogateEnsembleGoal):
                    attack.goal_function.fix_surrogates(classes, clean, settings.reading)
                attacks[name] = attack
            except (Exception, SystemExit) as error:  # attack files may raise anything
                not_started[name] = describe(error)
        seen = [name for attack in attacks.values() for name in surrogate_names(attack) or ()]
        unseen = [_transfer_model(n, settings, classes, seen) for n in settings.transfer_to]
        # A kill loses the queries in flight, and a user's function may pay for each.
        on_a_cpu = IN_FLIGHT_ON_A_CPU if model.is_local else 1
        usual = on_a_cpu if best_device().type == "cpu" else IN_FLIGHT_ON_A_GPU
        at_once = settings.in_flight or max(usual, shared_clients().examples_in_flight)
        return cls(victim, gates, attacks, not_started, unseen, at_once)

    def fork(self) -> "Runner":
        """The same models with a counter and searches of its own, for another example in flight.

        Only this package's recipes have a place in it: another's may keep state anywhere.
        """
        victim = copy.copy(self.victim)
        attacks = {
            name: attack.fork(victim)
            for name, attack in self.attacks.items()
            if split_options(name)[0] in RECIPES
        }
        return replace(self, victim=victim, attacks=attacks)

    def rows(self, jobs: Sequence[Job]) -> Generator[Record, None, None]:
        """In the order in which they finish."""

        def row(runner: Runner, job: Job) -> Record:
            if job.attack not in runner.attacks:
                return run_on_main_thread(lambda: row(self, job))
            return attack_row(job, runner.attacks[job.attack], self.transfer_models)

        runners = [self] if self.in_flight == 1 else [self.fork() for _ in jobs[: self.in_flight]]
        clients = shared_clients()
        budget = max(attack.goal_function.query_budget for attack in self.attacks.values())
        return in_flight(row, jobs, runners, lambda running: clients.have_room(running, budget))


def _transfer_model(
    name: str, settings: BenchmarkSettings, classes: tuple[str, ...], surrogates: list[str]
) -> Surrogate:
    if any(same_model(name, other) for other in (str(settings.victim), *surrogates)):
        raise InputError(
            f"--transfer-to takes unseen models, but {name} is the victim or a surrogate."
        )
    model = load_surrogate(SurrogateSpec(name), classes, "--transfer-to", settings.reading)
    if model is None:
        raise InputError(f"--transfer-to {name} lacks some of the classes {', '.join(classes)}.")
    return model

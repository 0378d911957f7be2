"""A run's victim, gates and attacks, loaded in one process and turning jobs into rows."""

import copy
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from textattack_ext.benchmark.meter import MeteredVictim
from textattack_ext.benchmark.names import split_options
from textattack_ext.benchmark.rows import RowMaker
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.components import CheckedAttack, SharedConstraints
from textattack_ext.data import Example
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.models.runtime.scheduler import in_flight, run_on_main_thread
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.results.records import Record
from textattack_ext.victims.loading import load_callable

_IN_FLIGHT_ON_A_GPU = 32


class Job(NamedTuple):
    attack: str
    example: Example
    # The victim's probabilities for the original, or why it gave none.
    clean: list[float] | str

    @property
    def key(self) -> tuple[str, int]:
        return self.attack, self.example.id


def load_victim(settings: BenchmarkSettings) -> MeteredVictim:
    victim = MeteredVictim(load_callable(settings.victim, "--victim"), settings.query_budget)
    if isinstance(settings.victim, str | Path):
        victim.name = str(settings.victim)
    return victim


def examples_in_flight(settings: BenchmarkSettings) -> int:
    """One example keeps a CPU busy."""
    return settings.in_flight or (1 if best_device().type == "cpu" else _IN_FLIGHT_ON_A_GPU)


@dataclass(frozen=True)
class Workbench:
    maker: RowMaker
    attacks: Mapping[str, CheckedAttack]

    def rows(self, jobs: Sequence[Job], at_once: int) -> Generator[Record, None, None]:
        """In the order in which they finish."""

        def row(lane: Workbench, job: Job) -> Record:
            return (
                lane._row(job)
                if job.attack in lane.attacks
                else run_on_main_thread(lambda: self._row(job))
            )

        lanes = [self] if at_once == 1 else [self._lane() for _ in jobs[:at_once]]
        return in_flight(row, jobs, lanes)

    def _row(self, job: Job) -> Record:
        return self.maker.row(job.attack, self.attacks[job.attack], job.example, job.clean)

    def _lane(self) -> "Workbench":
        """The same models, with a meter and searches of its own.

        Only this package's recipes have a place in it: another's may keep state anywhere.
        """
        maker = replace(
            self.maker, victim=copy.copy(self.maker.victim), gates=self.maker.gates.with_own_cache()
        )
        own = [name for name in self.attacks if split_options(name)[0] in RECIPES]
        return Workbench(maker, {name: self._twin(self.attacks[name], maker) for name in own})

    def _twin(self, attack: CheckedAttack, maker: RowMaker) -> CheckedAttack:
        goal = copy.copy(attack.goal_function)
        goal.model = maker.victim
        constraints = [
            SharedConstraints(c.gates.with_own_cache()) if isinstance(c, SharedConstraints) else c
            for c in attack.constraints + attack.pre_transformation_constraints
        ]
        search = copy.copy(attack.search_method)
        return CheckedAttack(goal, constraints, attack.transformation, search, seed=attack.seed)

"""One Ray worker. It loads the run's models once, and returns rows without writing any."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

import textattack_ext
from textattack_ext.benchmark import provenance
from textattack_ext.benchmark.attacks import build_attack, load_unseen_models
from textattack_ext.benchmark.rows import RowMaker
from textattack_ext.benchmark.runner import Job, Workbench, examples_in_flight, load_victim
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.models.runtime.devices import using_device
from textattack_ext.models.runtime.loading import sharing_models
from textattack_ext.plugin.registry import stock_device
from textattack_ext.results.records import Record
from textattack_ext.validity import Gates


class Worker:
    def load(
        self, settings: BenchmarkSettings, manifest: dict[str, Any], folder: Path, threads: int
    ) -> int:
        """Returns how many examples it keeps in flight. Paths are relative to `folder`."""
        textattack_ext.register()
        if folder.is_dir():
            os.chdir(folder)
        torch.set_num_threads(threads)
        self._device, classes = settings.device, tuple(manifest["classes"])
        with using_device(self._device), stock_device(self._device), sharing_models():
            victim, gates = load_victim(settings), Gates.load(settings.gates)
            victim.recall(manifest)
            attacks = {
                name: build_attack(
                    name,
                    settings,
                    victim,
                    gates,
                    labels_only=manifest["labels_only"],
                    recipe_defaults=manifest["recipe_defaults"],
                )
                for name in settings.attacks
                if name not in manifest["not_started"]
            }
            unseen = load_unseen_models(settings, attacks, classes)
            self._at_once = examples_in_flight(settings)
        provenance.refuse_other_machine(settings, manifest)
        self._bench = Workbench(
            RowMaker(victim, gates, tuple(manifest["columns"]), unseen), attacks
        )
        return self._at_once

    def rows(self, jobs: Sequence[Job]) -> Iterator[Record]:
        with using_device(self._device), stock_device(self._device):
            yield from self._bench.rows(jobs, self._at_once)

"""Adds up the time inside the calls to each kind of model."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from textattack_ext.config import GateSettings
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import Encoder
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.scheduler import clock
from textattack_ext.validity import Gates
from textattack_ext.validity.meaning.grader import EditGrader

PARTS = ("Victim", "Gates", "Surrogates", "Proposals")


@contextmanager
def model_clock(seconds: Counter[str], victim: str) -> Iterator[None]:
    """A call counts from its texts to its answers, tokenising included."""
    gates = set(Gates.load(GateSettings()).modules())

    def part(model: Any) -> str:
        if model in gates:
            return "Gates"
        if isinstance(model, Classifier):
            return "Victim" if Path(model.name) == Path(victim) else "Surrogates"
        return "Proposals"

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(model: Any, *arguments: Any, **options: Any) -> Any:
            started = clock()
            answer = method(model, *arguments, **options)
            seconds[part(model)] += clock() - started
            return answer

        return call

    with ExitStack() as patches:
        for kind in (Classifier, EditGrader, Encoder, MaskedLM, Paraphraser):
            patches.enter_context(mock.patch.object(kind, "forward", timed(kind.forward)))
        yield

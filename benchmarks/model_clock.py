"""Adds up the time inside the calls to each kind of model."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import Encoder
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.prompted import PromptedClassifier
from textattack_ext.validity import Gates

PARTS = ("Victim", "Gates", "Surrogates", "Proposals")


@contextmanager
def model_clock(seconds: Counter[str], victim: str) -> Iterator[None]:
    """A call counts from its texts to its answers, tokenising included."""
    judging = []

    def part(model: Any) -> str:
        if judging:
            return "Gates"
        if isinstance(model, Classifier | PromptedClassifier):
            return "Victim" if Path(model.name) == Path(victim) else "Surrogates"
        return "Proposals"

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(model: Any, *arguments: Any, **options: Any) -> Any:
            started = time.perf_counter()
            answer = method(model, *arguments, **options)
            seconds[part(model)] += time.perf_counter() - started
            return answer

        return call

    def check_pairs(gates: Gates, texts: Any, plain: Any = Gates.check_pairs) -> Any:
        judging.append(gates)
        verdicts = plain(gates, texts)
        judging.pop()
        return verdicts

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(Gates, "check_pairs", check_pairs))
        for kind in (Classifier, PromptedClassifier, Encoder, MaskedLM, Paraphraser):
            patches.enter_context(mock.patch.object(kind, "forward", timed(kind.forward)))
        yield

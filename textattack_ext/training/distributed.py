"""The processes of `accelerate launch`, each with a replica of the policy and the gates.

The first process leads: it alone runs the loop, asks the victim, and writes the folder, so the
query cap and the checkpoint are as in one process. It deals out the model work, and does its part.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import (
    broadcast,
    broadcast_object_list,
    gather_object,
    get_cpu_distributed_information,
    reduce,
)

from textattack_ext.data import Text
from textattack_ext.errors import InputError, describe
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.training.policy import Policy
from textattack_ext.validity import Gates, Verdict

Item = TypeVar("Item")
Result = TypeVar("Result")
# The others wait while the leader loads data or a slow victim answers.
_PATIENCE = timedelta(hours=6)


class Replica(NamedTuple):
    policy: Policy
    gates: Gates
    # The cheap gates that come before the victim.
    screen: Gates


class _End(NamedTuple):
    result: Any = None
    failure: str | None = None


class ProcessGroup:
    """All the processes of a run, of which there may be just one."""

    def __init__(self) -> None:
        self.size, self.rank, self.device = 1, 0, best_device()
        if get_cpu_distributed_information().world_size > 1:
            state = PartialState(cpu=self.device.type == "cpu", timeout=_PATIENCE)
            self.size, self.rank = state.num_processes, state.process_index
            self.device = state.device
        self.replica: Replica

    @contextmanager
    def leading(self) -> Iterator[Callable[[Any], None]]:
        """Gives a function that hands the run's result to the others. A failure ends them too."""
        try:
            yield lambda result: self._announce(_End(result))
        except Exception as error:
            self._announce(_End(failure=describe(error)))
            raise

    def follow(self) -> Any:
        """Work until the leader is done, and return its result."""
        while not isinstance(order := self._announce(None), _End):
            self._carry_out(*order)
        if order.failure:
            raise InputError(f"The first process stopped: {order.failure}")
        return order.result

    def share(
        self, work: Callable[[Replica, Sequence[Item]], Sequence[Result]], items: Sequence[Item]
    ) -> list[Result]:
        """Each process runs `work`, which must pickle, on its part. Results keep their order."""
        if self.size == 1:
            return list(work(self.replica, items))
        size = math.ceil(len(items) / self.size)
        parts = [items[rank * size :][:size] for rank in range(self.size)]
        outcomes = self._carry_out(*self._announce((work, parts)))
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
        return [result for outcome in outcomes for result in outcome]

    def update(
        self,
        items: Sequence[Item],
        loss_of: Callable[[Policy, Sequence[Item]], tuple[torch.Tensor, Result]],
        learning_rate: float,
    ) -> list[Result]:
        """One optimiser step on the mean loss. Returns what `loss_of` noted for each piece."""
        notes = self.share(partial(_accumulate, loss_of=loss_of, total=len(items)), items)
        if self.size > 1:
            self.share(_sum_gradients, ())
        self.replica.policy.step(learning_rate)
        self.copy_weights()
        return notes

    def copy_weights(self) -> None:
        """Give every replica the leader's weights. Only the leader has the optimiser's state."""
        if self.size > 1:
            self.share(_copy_weights, ())

    def screen_pairs(self, texts: Sequence[tuple[Text, Text]]) -> list[Verdict]:
        return self.share(_screen_pairs, texts)

    def check_pairs(self, texts: Sequence[tuple[Text, Text]]) -> list[Verdict]:
        return self.share(_check_pairs, texts)

    def _announce(self, order: Any) -> Any:
        return broadcast_object_list([order])[0] if self.size > 1 else order

    def _carry_out(self, work: Callable[..., Any], parts: list[Any]) -> list[Any]:
        try:
            outcome = work(self.replica, parts[self.rank])
        except Exception as error:  # the leader raises it, and the others would wait for ever
            outcome = error
        return gather_object([outcome])


def _accumulate(replica: Replica, items: Sequence[Any], *, loss_of: Any, total: int) -> list[Any]:
    notes = replica.policy.accumulate(items, loss_of, total)
    for parameter in replica.policy.parameters.values():
        if parameter.grad is None:  # a small batch leaves a process no part
            parameter.grad = torch.zeros_like(parameter)
    return notes


def _screen_pairs(replica: Replica, texts: Sequence[tuple[Text, Text]]) -> list[Verdict]:
    return replica.screen.check_pairs(texts)


def _check_pairs(replica: Replica, texts: Sequence[tuple[Text, Text]]) -> list[Verdict]:
    return replica.gates.check_pairs(texts)


def _sum_gradients(replica: Replica, _: Sequence[Any]) -> list[None]:
    for parameter in replica.policy.parameters.values():
        parameter.grad = reduce(parameter.grad, "sum")
    return []


def _copy_weights(replica: Replica, _: Sequence[Any]) -> list[None]:
    broadcast([parameter.data for parameter in replica.policy.parameters.values()])
    return []

"""Many examples in flight, whose calls to one model share a batch.

A search is ordinary blocking code, so each example has a thread. Only one thread runs at a time,
until it needs a model. Once all wait, the caller's thread serves the model that most wait for.
Nothing runs in parallel, so searches need no locks and a run repeats exactly.
"""

import contextvars
import functools
import random
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from concurrent.futures import Future
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item")
Lane = TypeVar("Lane")
Result = TypeVar("Result")
_current: "contextvars.ContextVar[_Flight | None]" = contextvars.ContextVar("flight", default=None)


class _Call(NamedTuple):
    # Calls with equal keys may share a batch. None shares with no other.
    key: Hashable
    function: Callable[[Sequence[Any]], Any]
    items: Sequence[Any]


class _Abandoned(BaseException):
    """Unwinds a search past its own `except Exception`."""


class _Flight:
    def __init__(self, work: Callable[[], Any], lane: Any) -> None:
        self.lane = lane
        self.call: _Call | None = None
        self.answer: Future[Any] = Future()
        self.result: Future[Any] = Future()
        # The time that its own code has run, and its share of the batches that it was in.
        self.seconds = self.resumed_at = 0.0
        self._abandoned = False
        self._random_state = _random_state()
        self._may_run, self._has_paused = threading.Semaphore(0), threading.Semaphore(0)
        context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=(self._run, work), daemon=True)
        self._thread.start()

    def resume(self) -> None:
        """Run until the next call or the end. Stock searches draw from the global generators."""
        outer = _random_state()
        _set_random_state(self._random_state)
        self.call, self.resumed_at = None, time.perf_counter()
        self._may_run.release()
        self._has_paused.acquire()
        self.seconds += time.perf_counter() - self.resumed_at
        self._random_state = _random_state()
        _set_random_state(outer)

    def wait_for(self, call: _Call) -> Any:
        self.call, self.answer = call, Future()
        self._has_paused.release()
        self._wait_for_turn()
        return self.answer.result()

    def abandon(self) -> None:
        self._abandoned = True
        self._may_run.release()
        self._thread.join()

    def _wait_for_turn(self) -> None:
        if not self._abandoned:
            self._may_run.acquire()
        if self._abandoned:
            raise _Abandoned

    def _run(self, work: Callable[[], Any]) -> None:
        _current.set(self)
        try:
            self._wait_for_turn()
            self.result.set_result(work())
        except BaseException as error:
            self.result.set_exception(error)
        self._has_paused.release()


def in_flight(
    work: Callable[[Lane, Item], Result], items: Iterable[Item], lanes: Sequence[Lane]
) -> Generator[Result, None, None]:
    """`work` on each item, with a lane that no other is using. Results come as they finish."""
    if len(lanes) == 1:
        yield from (work(lanes[0], item) for item in items)
        return
    free, unstarted = deque(lanes), deque(items)
    flights: set[_Flight] = set()
    ready: deque[_Flight] = deque()
    waiting: dict[Hashable, list[_Flight]] = defaultdict(list)
    try:
        while unstarted or flights:
            if free and unstarted:
                lane = free.popleft()
                ready.append(_Flight(functools.partial(work, lane, unstarted.popleft()), lane))
                flights.add(ready[-1])
            if not ready and waiting[None]:
                # One at a time, and read at once: a user's model may reuse its output buffer.
                ready.append(waiting[None].pop(0))
                _serve([ready[0]])
            elif not ready:
                ready += waiting.pop(max(waiting, key=lambda key: len(waiting[key])))
                _serve(list(ready))
            flight = ready.popleft()
            flight.resume()
            if flight.call:
                waiting[flight.call.key].append(flight)
            else:
                flights.remove(flight)
                free.append(flight.lane)
                yield flight.result.result()
    finally:
        for flight in flights:
            flight.abandon()


def shares_batches(method: Callable[..., Result]) -> Callable[..., Result]:
    """For a model's method that takes a list and keywords, and gives one result an item."""

    @functools.wraps(method)
    def shared(model: Any, items: Sequence[Any], **options: Any) -> Result:
        function = functools.partial(method, model, **options)
        if (flight := _current.get()) is None or not len(items):
            return function(items)
        return flight.wait_for(_Call((method, id(model), *options.items()), function, items))

    return shared


def run_on_main_thread(function: Callable[[], Result]) -> Result:
    """Run a user's code on the caller's thread, where it was set up, and apart from any other."""
    if (flight := _current.get()) is None:
        return function()
    return flight.wait_for(_Call(None, lambda _: [function()], [None]))[0]


def clock() -> float:
    """Seconds that pass only while work is done for the present example."""
    flight = _current.get()
    return time.perf_counter() + (flight.seconds - flight.resumed_at if flight else 0)


def _serve(group: list[_Flight]) -> None:
    calls = [flight.call for flight in group if flight.call]
    items = [item for call in calls for item in call.items]
    started = time.perf_counter()
    try:
        results = calls[0].function(items)
    except Exception as error:
        if len(group) == 1:
            group[0].answer.set_exception(error)
    else:
        ends = accumulate((len(call.items) for call in calls), initial=0)
        for flight, (start, end) in zip(group, pairwise(ends), strict=True):
            flight.answer.set_result(results[start:end])
    seconds = time.perf_counter() - started
    for flight, call in zip(group, calls, strict=True):
        flight.seconds += seconds * len(call.items) / len(items)
        if not flight.answer.done():
            _serve([flight])  # one example's bad text must not fail the others


def _random_state() -> tuple[Any, Any]:
    return np.random.get_state(), random.getstate()


def _set_random_state(state: tuple[Any, Any]) -> None:
    np.random.set_state(state[0])
    random.setstate(state[1])

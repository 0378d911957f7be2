"""Runs many examples at once, so that their calls to one model share a batch.

A search is ordinary blocking code, so each example has a thread. Only one thread runs at a time,
until it needs a model. Once all wait, the caller's thread serves the model that most wait for.
No two searches run in parallel, so they need no locks and a run repeats exactly. An example that
waits for a chat endpoint is resumed when its answer has come.
"""

import contextvars
import functools
import random
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import accumulate, pairwise, takewhile
from typing import Any, NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item")
Resource = TypeVar("Resource")
Result = TypeVar("Result")
_current: "contextvars.ContextVar[_Task | None]" = contextvars.ContextVar("task", default=None)


class _Call(NamedTuple):
    # Calls with equal keys may share a batch. None shares with no other.
    key: Hashable
    function: Callable[[Sequence[Any]], Any]
    items: Sequence[Any]


class _Abandoned(BaseException):
    """Unwinds a search past its own `except Exception`."""


class _Task:
    """The work on one item, in a thread that runs only when it is resumed."""

    def __init__(self, work: Callable[[], Any], resource: Any) -> None:
        self.resource = resource
        # None while it waits for an answer that comes from elsewhere.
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
        self.call = call
        self.pause_until(Future())
        return self.answer.result()

    def pause_until(self, answer: Future[Any]) -> None:
        self.answer = answer
        self._has_paused.release()
        self._wait_for_turn()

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
    work: Callable[[Resource, Item], Result],
    items: Iterable[Item],
    resources: Sequence[Resource],
    may_start: Callable[[int], bool] = lambda running: True,
) -> Generator[Result, None, None]:
    """`work` on each item, with a resource that no other is using, in order of finishing.

    If `may_start` refuses an item while none is running, the rest are left undone.
    """
    if len(resources) == 1:
        yield from (work(resources[0], item) for item in takewhile(lambda _: may_start(0), items))
        return
    free, unstarted = deque(resources), deque(items)
    tasks: set[_Task] = set()
    ready: deque[_Task] = deque()
    waiting: dict[Hashable, list[_Task]] = defaultdict(list)
    remote: list[_Task] = []
    try:
        while (starts := free and unstarted and may_start(len(tasks))) or tasks:
            if starts:
                resource = free.popleft()
                job = functools.partial(work, resource, unstarted.popleft())
                ready.append(_Task(job, resource))
                tasks.add(ready[-1])
            if not ready and remote:
                ready += _take_answered(remote, block=not any(waiting.values()))
            if not ready and waiting[None]:
                # One at a time, and read at once: a user's model may reuse its output buffer.
                ready.append(waiting[None].pop(0))
                _serve([ready[0]])
            elif not ready:
                ready += waiting.pop(max(waiting, key=lambda key: len(waiting[key])))
                _serve(list(ready))
            task = ready.popleft()
            task.resume()
            if task.call:
                waiting[task.call.key].append(task)
            elif not task.result.done():
                remote.append(task)
            else:
                tasks.remove(task)
                free.append(task.resource)
                yield task.result.result()
    finally:
        for task in tasks:
            task.abandon()


def shares_batches(method: Callable[..., Result]) -> Callable[..., Result]:
    """For a model's method that takes a list and keywords, and gives one result an item."""

    @functools.wraps(method)
    def shared(model: Any, items: Sequence[Any], **options: Any) -> Result:
        function = functools.partial(method, model, **options)
        if (task := _current.get()) is None or not len(items):
            return function(items)
        return task.wait_for(_Call((method, id(model), *options.items()), function, items))

    return shared


def run_on_main_thread(function: Callable[[], Result]) -> Result:
    """Run a user's code on the caller's thread, where it was set up, and apart from any other."""
    if (task := _current.get()) is None:
        return function()
    return task.wait_for(_Call(None, lambda _: [function()], [None]))[0]


def wait_for_all(futures: Sequence[Future[Any]]) -> None:
    """Wait for work that goes on elsewhere, while other examples run. Ctrl-C cancels it."""
    task, started = _current.get(), time.perf_counter()
    try:
        for future in futures:
            if task is None:
                future.exception()
            elif not future.done():
                task.pause_until(future)
    finally:
        for future in futures:
            future.cancel()
    if task:
        task.seconds += max(0, task.resumed_at - started)


def clock() -> float:
    """Seconds that pass only while work is done for the present example."""
    task = _current.get()
    return time.perf_counter() + (task.seconds - task.resumed_at if task else 0)


def _take_answered(remote: list[_Task], *, block: bool) -> list[_Task]:
    done, _ = wait([task.answer for task in remote], None if block else 0, FIRST_COMPLETED)
    answered = [task for task in remote if task.answer in done]
    remote[:] = [task for task in remote if task.answer not in done]
    return answered


def _serve(group: list[_Task]) -> None:
    calls = [task.call for task in group if task.call]
    items = [item for call in calls for item in call.items]
    started = time.perf_counter()
    try:
        results = calls[0].function(items)
    except Exception as error:
        if len(group) == 1:
            group[0].answer.set_exception(error)
    else:
        ends = accumulate((len(call.items) for call in calls), initial=0)
        for task, (start, end) in zip(group, pairwise(ends), strict=True):
            task.answer.set_result(results[start:end])
    seconds = time.perf_counter() - started
    for task, call in zip(group, calls, strict=True):
        task.seconds += seconds * len(call.items) / len(items)
        if not task.answer.done():
            _serve([task])  # one example's bad text must not fail the others


def _random_state() -> tuple[Any, Any]:
    return np.random.get_state(), random.getstate()


def _set_random_state(state: tuple[Any, Any]) -> None:
    np.random.set_state(state[0])
    random.setstate(state[1])

"""Requests to one chat endpoint: concurrent, retried, counted and capped."""

import asyncio
import logging
import math
import random
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from textattack_ext.errors import UnusableAnswer, VictimError
from textattack_ext.models.chat.messages import Messages, Reply
from textattack_ext.models.chat.settings import ChatSettings
from textattack_ext.results.request_counts import RequestCounts

if TYPE_CHECKING:
    from textattack_ext.models.chat.transport import Response

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
_FIRST_WAIT, _LONGEST_BACKOFF, _LONGEST_RETRY_AFTER = 0.5, 8, 300
_TIMEOUTS_FOR_A_QUERY = 2
_FAILURES_IN_A_ROW = 5
# The statuses of a request that is refused for what it holds.
_REJECTED = (400, 403, 413, 422)
# A shorter key is a placeholder, such as EMPTY, and may be a word of an honest answer.
_SHORTEST_SECRET = 8
# Its own generator, since the searches draw from the global one.
_jitter = random.Random()


@dataclass
class Clients:
    """The clients of one run, with what its earlier commands sent."""

    counts: list[RequestCounts] = field(default_factory=list)
    by_file: dict[Path, "ChatClient"] = field(default_factory=dict)

    @property
    def examples_in_flight(self) -> int:
        """A search sends one text at a time, and some examples are computing or being retried."""
        return max((2 * c.settings.concurrency - 1 for c in self.by_file.values()), default=1)

    def have_room(self, running: int, budget: int) -> bool:
        """For one more example. Near the cap fewer run, since those that it cuts short are lost."""
        return all(
            not client.stopped and (not running or client.left >= (running + 1) * budget)
            for client in self.by_file.values()
        )


_shared: ContextVar[Clients] = ContextVar("chat_clients")


@contextmanager
def sharing_clients(earlier: Iterable[RequestCounts] = ()) -> Iterator[Clients]:
    """Within this block each chat file has one client, and so one cap and one concurrency."""
    clients = Clients([replace(counts, stopped=None) for counts in earlier])
    token = _shared.set(clients)
    try:
        yield clients
    finally:
        _shared.reset(token)


def shared_clients() -> Clients:
    return _shared.get(Clients())


class ChatClient:
    """Once it is built, only the event loop's thread changes it."""

    def __init__(self, name: str, counts: list[RequestCounts]) -> None:
        # Importing `openai` takes a second, which other runs are spared.
        from textattack_ext.models.chat.transport import Transport, event_loop

        self.name, self.settings = name, ChatSettings.read(name)
        self.timeout = self.settings.timeout
        # Why no more is sent.
        self.stopped: str | None = None
        self._counts = counts
        self._key = self.settings.api_key(name)
        self._transport, self._loop = Transport(self.settings.base_url, self._key), event_loop()
        self._sending = asyncio.Semaphore(self.settings.concurrency)
        # Includes those that wait to be retried, so that a busy server is not sent ever more.
        self._begun = asyncio.Semaphore(2 * self.settings.concurrency)
        self._answered = self._failures = 0
        self._takes_logprobs: bool | None = None if self.settings.top_logprobs else False
        self._said: set[str] = set()

    @classmethod
    def open(cls, name: str, role: str) -> "ChatClient":
        clients, path = shared_clients(), Path(name).expanduser().resolve()
        if path not in clients.by_file:
            clients.by_file[path] = cls(name, clients.counts)
        clients.by_file[path].counts(role)
        return clients.by_file[path]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads the file and the key for itself."""
        return ChatClient, (self.name, [])

    def counts(self, role: str) -> RequestCounts:
        for counts in self._counts:
            if (counts.file, counts.role) == (self.name, role):
                return counts
        self._counts.append(RequestCounts(file=self.name, role=role))
        return self._counts[-1]

    @property
    def left(self) -> float:
        sent = sum(counts.sent for counts in self._counts if counts.file == self.name)
        return (self.settings.max_requests or math.inf) - sent

    def submit(
        self,
        role: str,
        messages: Messages,
        read: Callable[[Reply], Result | None],
        *,
        logprobs: bool = False,
        tries: int = 1,
    ) -> Future[Result]:
        """What `read` makes of the reply; `UnusableAnswer` if that is None `tries` times."""
        settings, counts = self.settings, self.counts(role)
        request = {"model": settings.model, "messages": messages}
        request |= settings.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)

        async def query() -> Result:
            async with self._begun:
                for _ in range(tries):
                    reply = await self._reply(request | settings.parameters, logprobs, counts)
                    if (result := read(reply)) is not None:
                        return result
                    counts.unusable += 1
            cut = ", and was cut off (raise max_tokens)" * reply.cut_off
            said = reply.rejection or f"answered {self._quoted(reply.text, 80)}{cut}"
            self._say_once("unusable", f"Going on past an unusable answer: {self.name} {said}.")
            raise UnusableAnswer(f"{self.name} {said}.")

        return asyncio.run_coroutine_threadsafe(query(), self._loop)

    async def _reply(self, request: dict[str, Any], logprobs: bool, counts: RequestCounts) -> Reply:
        scored = {"logprobs": True, "top_logprobs": self.settings.top_logprobs}
        logprobs = logprobs and self._takes_logprobs is not False
        response = await self._retried(request | scored if logprobs else request, counts)
        if logprobs and response.status == 200:
            self._takes_logprobs = True
        elif logprobs and response.status in _REJECTED and not self._takes_logprobs:
            refusal, response = self._describe(response), await self._retried(request, counts)
            if response.status == 200:
                self._takes_logprobs = False
                self._say_once(
                    "logprobs",
                    f"Going on with labels alone. Asked for logprobs, {self.name} {refusal}.",
                )
        if response.status == 200:
            with suppress(ValueError):
                reply = Reply.parse(response.body)
                counts.answered += 1
                self._answered, self._failures = self._answered + 1, 0
                is_secret = len(self._key or "") >= _SHORTEST_SECRET
                return replace(reply, text=self._redacted(reply.text)) if is_secret else reply
        elif response.status in _REJECTED and response.status != 403 and self._answered:
            return Reply("", rejection=self._describe(response))
        self._fail(response, counts)

    async def _retried(self, request: dict[str, Any], counts: RequestCounts) -> "Response":
        retries = timeouts = 0
        while True:
            answered = self._answered
            response = await self._send(request, counts)
            timeouts += response.timed_out
            passing = response.status in (None, 408, 409, 429) or (response.status or 0) >= 500
            wrong_address = not (response.connected or self._answered)
            hopeless = wrong_address or timeouts == _TIMEOUTS_FOR_A_QUERY
            if not passing or hopeless or retries >= self.settings.retries:
                return response
            if (wait := response.retry_after) is None:
                backoff = min(_FIRST_WAIT * 2 ** min(retries, 10), _LONGEST_BACKOFF)
                wait = backoff * _jitter.uniform(0.75, 1)
            if wait > _LONGEST_RETRY_AFTER:
                self._stop(
                    f"{self.name} asks for a wait of {wait:,.0f} seconds. Try again after that.",
                    counts,
                )
            await asyncio.sleep(wait)
            # Under a rate limit a request may wait long for its turn, while others get through.
            retries += response.status != 429 or self._answered == answered

    async def _send(self, request: dict[str, Any], counts: RequestCounts) -> "Response":
        async with self._sending:
            if self.stopped or self.left < 1:
                cap = f"{self.name} has had its max_requests = {self.settings.max_requests}."
                self._stop(f"{cap} Raise that to go on.", counts)
            counts.sent += 1
            response = await self._transport.post(request, self.timeout)
            counts.sent -= not response.connected
        return response

    def _fail(self, response: "Response", counts: RequestCounts) -> NoReturn:
        status, fix = response.status or 0, ""
        if status in (401, 403):
            fix = " Check the key, which is sent only if api_key_env names its variable."
        elif not response.connected or status in (404, 405) or 200 <= status < 400:
            fix = " Check that the server runs, and its base_url and model."
        elif response.timed_out:
            fix = " Raise timeout in that file, or lower its concurrency or max_tokens."
        message = f"{self.name} {self._describe(response)}.{fix}"
        self._failures += 1
        misconfigured = fix and not (response.timed_out or self._answered)
        if misconfigured or self._failures >= _FAILURES_IN_A_ROW:
            self._stop(message, counts)
        raise VictimError(message)

    def _stop(self, reason: str, counts: RequestCounts) -> NoReturn:
        counts.stopped = self.stopped = self.stopped or reason
        raise VictimError(self.stopped)

    def _describe(self, response: "Response") -> str:
        if response.status == 401:  # servers quote a part of the key here
            return "answered HTTP 401"
        said = self._quoted(response.body, 200)
        if response.status == 200:
            return f"answered {said}, which is no chat completion"
        if response.status is None:
            return f"gave no answer at {self.settings.base_url}: {said[1:-1]}"
        return f"answered HTTP {response.status}: {said}"

    def _quoted(self, text: str, length: int) -> str:
        return repr(" ".join(self._redacted(text).split())[:length])

    def _redacted(self, text: str) -> str:
        if not self._key:
            return text
        # Some servers escape the slashes in their JSON.
        return text.replace("\\/", "/").replace(self._key, "[key]")

    def _say_once(self, topic: str, message: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            logger.warning("%s", message)

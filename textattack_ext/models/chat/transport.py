"""One request through the `openai` client, which never sees a setting but the chat file's."""

import asyncio
import functools
import threading
import time
import weakref
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

import openai

from textattack_ext.errors import first_line


class Response(NamedTuple):
    # None if no answer came, and then `body` says why.
    status: int | None
    body: str
    retry_after: float | None = None
    connected: bool = True
    timed_out: bool = False


@functools.cache
def event_loop() -> asyncio.AbstractEventLoop:
    """Requests run on a thread of their own, so that they go on while a search computes."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="chat requests", daemon=True).start()
    return loop


class _OpenAI(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """Without those that the stock client takes from OPENAI_* variables."""
        json = "application/json"
        return {"Accept": json, "Content-Type": json, "User-Agent": self.user_agent}


class Transport:
    def __init__(self, base_url: str, key: str | None) -> None:
        self._headers = {} if key else {"Authorization": openai.omit}
        self._client = _OpenAI(
            base_url=base_url,
            api_key=key or "unused",
            admin_api_key="",
            # `ChatClient` retries, since it must count each request and hold it to the cap.
            max_retries=0,
            timeout=openai.Timeout(None, connect=10),
            # The texts go to the address that the user named, and to no other.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )
        weakref.finalize(self, _close, self._client).atexit = False

    async def post(self, request: dict[str, Any], seconds: float) -> Response:
        try:
            async with asyncio.timeout(seconds or None):
                body = await self._client.post(
                    "/chat/completions",
                    body=request,
                    cast_to=str,
                    options={"headers": self._headers},
                )
        except openai.APIStatusError as error:
            wait = _retry_after(error.response.headers.get("retry-after"))
            said = error.body.get("message") if isinstance(error.body, dict) else None
            return Response(error.status_code, str(said or error.response.text), wait)
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            kind = type(cause).__name__
            return Response(None, first_line(cause) or kind, connected="Connect" not in kind)
        except TimeoutError:
            return Response(None, f"the time limit of {seconds:g} seconds passed", timed_out=True)
        return Response(200, body)


def _close(client: openai.AsyncOpenAI) -> None:
    asyncio.run_coroutine_threadsafe(client.close(), event_loop())


def _retry_after(header: str | None) -> float | None:
    """The header holds seconds or a date."""
    try:
        return max(0.0, float(header or ""))
    except ValueError:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - time.time()) if date else None

"""A sentiment classifier behind a chat endpoint."""

from contextlib import ExitStack

import pytest

from fakes.chat_server import ChatServer


def sentiment(request):
    positive = 0.9 if "good" in request.text else 0.3 if "bad" in request.text else 0.2
    return {"negative": 1 - positive, "positive": positive}


@pytest.fixture
def endpoint(tmp_path):
    """Start a server, whose `file` names it. `configure` writes that again with other options."""
    with ExitStack() as servers:

        def start(answer=sentiment, name="chat.toml", **options):
            server = servers.enter_context(ChatServer(answer))
            options = {"prompt": "Sentiment? {text}", "classes": ("negative", "positive")} | options
            server.configure = lambda **more: server.write_file(tmp_path / name, **options | more)
            server.file = server.configure()
            return server

        yield start

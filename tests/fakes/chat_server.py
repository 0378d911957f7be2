"""An OpenAI-style endpoint on loopback, which keeps every request that it gets."""

import json
import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    number: int
    body: dict
    headers: dict
    arrived: float = field(default_factory=time.monotonic)
    status: int | None = None

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Raw:
    status: int
    body: str = '{"error": {"message": "no"}}'
    headers: dict = field(default_factory=dict)


def busy(seconds=0):
    return Raw(429, headers={"Retry-After": str(seconds)})


class ChatServer(ThreadingHTTPServer):
    """`answer` turns a `Request` into a reply, probabilities by class, or a `Raw` response."""

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.lock = answer, [], threading.Lock()
        self.at_once = self.most_at_once = 0
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def answered(self):
        return [request for request in self.requests if request.status == 200]

    def write_file(self, path, **options):
        options = {"base_url": self.url, "model": "mock"} | options
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in options.items() if value)
        path.write_text("".join(lines))
        return str(path)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request := Request(len(server.requests), body, {**self.headers}))
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        answer = server.answer(request)
        raw = answer if isinstance(answer, Raw) else Raw(200, _completion(answer, body))
        with server.lock:
            request.status = raw.status
            server.at_once -= 1
        content = raw.body.encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        with suppress(ConnectionError):  # the client's time limit
            self.send_response(raw.status)
            for name, value in (headers | raw.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def _completion(answer, body):
    choice = {"index": 0, "finish_reason": "stop"}
    if isinstance(answer, dict):
        top = [{"token": name, "logprob": math.log(p)} for name, p in answer.items()]
        best = max(top, key=lambda entry: entry["logprob"])
        answer = best["token"]
        if body.get("logprobs"):
            choice["logprobs"] = {"content": [best | {"top_logprobs": top}]}
    return json.dumps({"choices": [choice | {"message": {"role": "assistant", "content": answer}}]})

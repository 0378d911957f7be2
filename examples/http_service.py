"""Attack a model behind an HTTP service: `python examples/http_service.py`.

It starts a toy service on this machine. For your own, keep `predict` and change `URL`; the
command then takes `--victim http_service.py:predict`.
"""

import json
import re
import threading
import urllib.request
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.report.terminal import print_summary

URL = "http://127.0.0.1:8000"
LIKED = {
    "enjoyable",
    "earns",
    "moving",
    "worth",
    "friendly",
    "humour",
    "gripping",
    "funny",
    "tasty",
}


def predict(texts: list[str], url: str = URL) -> list[dict[str, float]]:
    """One `{label: probability}` for each text. Bare labels or rows of scores work too."""
    request = urllib.request.Request(
        url, json.dumps(texts).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


class ToyService(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        scores = [0.9 if LIKED & set(re.findall(r"\w+", text.lower())) else 0.3 for text in texts]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps([{"positive": p, "negative": 1 - p} for p in scores]).encode())

    def log_message(self, *_: object) -> None:
        pass


def main(out: Path = Path("runs/http"), num_examples: int = 10) -> None:
    with HTTPServer(("127.0.0.1", 0), ToyService) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        settings = BenchmarkSettings(
            victim=partial(predict, url=f"http://127.0.0.1:{service.server_port}"),
            data=Path(__file__).with_name("reviews.csv"),
            attacks=["xai-greybox"],
            num_examples=num_examples,
            query_budget=20,
        )
        try:
            print_summary(benchmark(settings, out))
        finally:
            service.shutdown()
    print(f"Report: {out / 'report.html'}")


if __name__ == "__main__":
    main()

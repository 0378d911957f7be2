"""A real chat server on loopback: `transformers serve`, with a small model."""

import os
import socket
import subprocess
import sys
import time

import pytest
from fakes.benchmarks import run, write_data  # noqa: F401
from huggingface_hub import snapshot_download

from textattack_ext.models.chat.writer import ChatWriter

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Review: {text}\\nIs the review positive or negative? Answer with one word."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The start of its chat file, and its log."""
    model = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [sys.executable, "-um", "transformers.commands.transformers_cli", "serve"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    options = {"stderr": subprocess.STDOUT, "env": os.environ | {"USE_TF": "0"}}
    with log.open("w") as output, subprocess.Popen(command, stdout=output, **options) as process:
        try:
            deadline = time.monotonic() + 300
            while "Uvicorn running" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            # This server shares one cache among its requests, so it takes them one at a time.
            options = f'base_url = "http://127.0.0.1:{port}/v1"\nmodel = "{model}"\n'
            yield f"{options}concurrency = 1\ntimeout = 300\n", log
        finally:
            process.kill()


def test_it_serves_as_the_victim(server, run, write_data, tmp_path):  # noqa: F811
    (options, log), file = server, tmp_path / "chat.toml"
    classifier = f'prompt = "{PROMPT}"\nclasses = ["negative", "positive"]\nmax_tokens = 8\n'
    file.write_text(options + classifier)
    before = log.read_text().count("POST /v1/chat/completions")
    data = write_data([("A wonderful and moving film.", 1)])
    done = run(str(file), data, attacks="surface-noise", query_budget=4)
    assert done.summary["all_attacks"]["attacked"] == 1
    (counts,) = done.summary["requests"]
    assert counts["sent"] == log.read_text().count("POST /v1/chat/completions") - before
    assert counts["answered"] == done.rows[0]["victim_queries"] > 1


def test_it_serves_as_the_writer(server, tmp_path):
    (file := tmp_path / "chat.toml").write_text(server[0] + "max_tokens = 40\n")
    sentence = "The film is very good, and the actors are great."
    rewrites = ChatWriter(str(file))(sentence, count=2)
    assert rewrites and sentence not in rewrites
    assert any("actors" in rewrite or "film" in rewrite for rewrite in rewrites)

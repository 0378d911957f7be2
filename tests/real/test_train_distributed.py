import itertools
import json
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import torch
from fakes.networks import base_policy, own_cache, t5, tokenizer  # noqa: F401

from textattack_ext.training import train
from textattack_ext.training.progress import Progress

SCRIPT = str(Path(__file__).with_name("two_processes.py"))
WORDS = ("the", "a"), ("film", "plot", "cast"), ("is", "was"), ("good", "great", "fine")


def test_two_processes_share_the_work_and_keep_equal_replicas(
    tmp_path,
    base_policy,  # noqa: F811
    root,
    monkeypatch,
):
    texts = [" ".join(words) for words in itertools.product(*WORDS)]
    (tmp_path / "data.csv").write_text("text,label\n" + "".join(f"{t},1\n" for t in texts))
    # A batch of 16, and one of a single pair, which leaves the second process without any.
    pairs = "".join(f"{text},{text} and dull\n" for text in texts[:17])
    (tmp_path / "pairs.csv").write_text(f"source,target\n{pairs}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    address = ["--main_process_ip", "127.0.0.1", "--main_process_port", str(port)]
    subprocess.run(
        [sys.executable, *launch, *address, SCRIPT, tmp_path, base_policy],
        env=os.environ | {"PYTHONPATH": str(root), "CUDA_VISIBLE_DEVICES": ""},
        check=True,
        timeout=400,
    )

    def weights(name):
        return torch.load(tmp_path / f"{name}.pt")

    for stage in ("warm", "learned"):
        torch.testing.assert_close(weights(f"{stage}-0"), weights(f"{stage}-1"), atol=0, rtol=0)
        assert all(value.any() for value in weights(f"{stage}-1").values())
    first, second = (json.loads((tmp_path / f"seen-{rank}.json").read_text()) for rank in (0, 1))
    assert (first["asked"], second["asked"]) == (first["counted"], 0)
    assert second["improved"]
    for work in ("gated", "learned_from"):
        assert second[work] > first[work] / 2

    # The warm start draws no samples, so one process must arrive at the same weights.
    monkeypatch.setattr(sys, "argv", [SCRIPT, str(tmp_path), base_policy])
    monkeypatch.setattr(train, "Policy", train.Policy)
    monkeypatch.setattr(Progress, "draw", Progress.draw)
    runpy.run_path(SCRIPT, run_name="__main__")
    torch.testing.assert_close(weights("warm-alone"), weights("warm-1"), atol=2e-5, rtol=0)

"""The folder that holds the benchmarks' victims, policies and runs."""

import argparse
import os
from pathlib import Path


def enter(description: str | None) -> Path:
    """Read the command line, move into the work folder, and return the data folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/benchmarks"))
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)
    if not Path("data").exists():
        Path("data").symlink_to(data)
    return data

import subprocess
import sys

from fakes.runs import success, write_run

SCRIPT = """
import sys
from pathlib import Path
from textattack_ext.cli import app

def command(line):
    app(line.split(), standalone_mode=False)

command("compare run run --out same")
for line in ("--help", "report run", "export run --out found.csv", "sheet run --out sheet.csv"):
    command(line)
Path("sheet.csv").write_bytes(Path("sheet.csv").read_bytes().replace(b',""', b",V"))
command("votes run sheet.csv")
assert not {"torch", "textattack"} & set(sys.modules)
"""


def test_the_commands_that_only_read_a_run_load_no_model_library(tmp_path):
    write_run(tmp_path, [success("swap", 0, "great", "grand")])
    shown = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, encoding="utf-8")
    assert "the valid rate is 100.0%" in shown
    assert "grand" in (tmp_path / "found.csv").read_text()

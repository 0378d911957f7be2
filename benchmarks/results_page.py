"""Each benchmark script owns the part of docs/results.md between its markers."""

from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "results.md"
_END = "<!-- end -->\n"


def write_section(script: str, lines: list[str]) -> None:
    start = f"<!-- {script} -->\n"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(start)
    figures = "\n".join(lines)
    PAGE.write_text(f"{before}{start}{figures}\n{_END}{rest.partition(_END)[2]}", encoding="utf-8")

"""Each benchmark script owns the part of a page in docs/ between its markers."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_ext.report.wording import interval, percent
from textattack_ext.results.statistics import proportion

ROOT = Path(__file__).resolve().parent.parent
PAGE, SPEED_PAGE = ROOT / "docs" / "results.md", ROOT / "docs" / "speed.md"
_END = "<!-- end -->\n"


def write_section(script: str, lines: list[str], page: Path = PAGE) -> None:
    start = f"<!-- {script} -->\n"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    figures = "\n".join(lines)
    page.write_text(f"{before}{start}{figures}\n{_END}{rest.partition(_END)[2]}", encoding="utf-8")


def median_and_range(values: Sequence[float]) -> str:
    median = _three_digits(statistics.median(values))
    if len(values) == 1:
        return median
    return f"{median} ({_three_digits(min(values))}–{_three_digits(max(values))})"


def _three_digits(value: float) -> str:
    """The format `.3g` alone would write 2,260 with an exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,g}"


def share(hits: int, total: int) -> str:
    part = proportion(hits, total)
    return f"{hits}/{total}, {percent(part['rate'])} ({interval(part['interval'])})"


def difference(test: Any) -> list[str]:
    """A paired test's difference in points, and its McNemar p."""
    low, high = (100 * bound for bound in test["interval"])
    return [
        f"{100 * test['difference']:+.1f} ({low:+.1f} to {high:+.1f})",
        f"{test['mcnemar_p']:.2g}",
    ]


def table(header: list[str], cells: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)]

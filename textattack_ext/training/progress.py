"""A training run's progress: a bar in the terminal, a log and a plot in its folder."""

import json
import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from textattack_ext.results.folder import replacing

Row = dict[str, Any]
_SMOOTHED_OVER = 10


class Progress:
    def __init__(self, folder: Path, *, shown: bool) -> None:
        self._folder, self._shown = folder, shown
        self._bar: Any = None
        self._stage: str | None = None

    def stepped(self, row: Row, steps: int) -> None:
        if row["stage"] != self._stage:
            self.close()
            self._stage = row["stage"]
            self._bar = tqdm(
                desc=self._stage, total=steps, initial=row["step"] - 1, disable=not self._shown
            )
        names = ("loss", "reward", "kl", "entropy")
        self._bar.set_postfix({name: row[name] for name in names if name in row}, refresh=False)
        self._bar.update()

    def validated(self, row: Row) -> None:
        if self._shown:
            tqdm.write(f"Validation {when(row)}: {summary(row)}.", file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def write(self, log: list[Row], validations: list[Row]) -> None:
        rows = [*log, *({"validation": True, **row} for row in validations)]
        with replacing(self._folder / "log.jsonl") as temporary:
            temporary.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    def draw(self, log: list[Row], validations: list[Row]) -> None:
        with replacing(self._folder / "progress.png") as temporary:
            _plot(log, validations).savefig(temporary, format="png", dpi=90)


def summary(validation: Row) -> str:
    return "{successes} of {examples} fooled, reward {reward:.2f}".format_map(validation)


def when(validation: Row) -> str:
    if validation["stage"] == "start":
        return "before training"
    return f"after {validation['stage']} step {validation['step']}"


def _plot(log: list[Row], validations: list[Row]) -> Any:
    import pandas as pd
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 6.5), layout="constrained")
    success, loss, passing, *others = figure.subplots(2, 3).flat
    names = [str(v["step"]) if v["stage"] == "policy gradient" else v["stage"] for v in validations]
    success.plot(names, [v["successes"] / v["examples"] for v in validations], marker="o")
    success.set(title="Validation success", ylim=(0, 1))
    success.set_xticks(success.get_xticks()[:: 1 + len(names) // 8])
    loss.plot([row["loss"] for row in log if "loss" in row])
    loss.set(title="Warm-start loss", xlabel="step")

    updates = [row | row["pass_rates"] for row in log if "reward" in row]
    checks = list(updates[-1]["pass_rates"]) if updates else []
    columns = ["reward", "kl", "entropy", *checks]
    table = pd.DataFrame(updates, [row["step"] for row in updates], columns, dtype=float)
    table = table.rolling(_SMOOTHED_OVER, min_periods=1).mean()
    for check in checks:
        passing.plot(table[check], label=check)
    passing.set(title="Pass rate by check", xlabel="step", ylim=(0, 1.02))
    if checks:
        passing.legend(fontsize="small", ncols=2)
    titles = ("Reward", "KL divergence", "Entropy per token")
    for axes, column, title in zip(others, columns, titles, strict=False):
        axes.plot(table[column])
        axes.set(title=title, xlabel="step")
    return figure

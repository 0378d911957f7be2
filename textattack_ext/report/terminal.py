"""The comparison as terminal tables."""

from rich import box
from rich.console import Console
from rich.table import Table

from textattack_ext.report import wording
from textattack_ext.report.wording import count, interval, number, percent, ratio
from textattack_ext.results.summary import Summary


def print_summary(summary: Summary) -> None:
    # Attack names may hold brackets, which are not markup.
    console = Console(markup=False, highlight=False, emoji=False)
    judged = ["Judged\nsuccess", "95%\ninterval"] * (not summary["judge"]["why_no_rate"])
    rates = _table(*judged, "Fooled", "Raw\nsuccess", "95%\ninterval", "Perplexity\nratio")
    trained = any(row["training_queries"] for row in summary["attacks"].values())
    costs = _table("Accuracy left", "Mean queries", *["Training queries"] * trained, "Seconds")
    for name, row in wording.compared(summary):
        own = row["judged"]
        rates.add_row(
            name,
            *((percent(own["success_rate"]), interval(own["success_interval"])) if own else ()),
            f"{row['successes']}/{row['attacked']}",
            percent(row["success_rate"]),
            interval(row["success_interval"]),
            ratio(row["perplexity_ratio"]),
        )
        costs.add_row(
            name,
            percent(row["accuracy_under_attack"]["rate"]),
            number(row["mean_queries"]),
            *[count(row.get("training_queries"))] * trained,
            number(row["mean_seconds"]),
        )
    clean = summary["clean_accuracy"]
    console.print(f"Clean accuracy {percent(clean['rate'])} on {clean['of']} examples.")
    console.print(rates, "", costs, "")
    for name, row in summary["attacks"].items():
        for note in row["notes"]:
            console.print(f"{name}: {note}", soft_wrap=True)
    console.print(wording.about_judge(summary), soft_wrap=True)
    console.print(wording.finding(summary), soft_wrap=True)


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Attack", overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    return table

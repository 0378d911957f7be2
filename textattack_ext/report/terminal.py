"""The comparison as a terminal table."""

from rich import box
from rich.console import Console
from rich.table import Table

from textattack_ext.report.wording import compared, count, finding, interval, number, percent
from textattack_ext.results.summary import Summary


def print_summary(summary: Summary) -> None:
    # Attack names may hold brackets, which are not markup.
    console = Console(markup=False, highlight=False, emoji=False)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Attack", overflow="fold")
    trained = any(row["training_queries"] for row in summary["attacks"].values())
    headings = ["Fooled", "Success", "95%\ninterval", "Accuracy\nleft", "Mean\nqueries"]
    for heading in [*headings, *["Training\nqueries"] * trained, "Seconds"]:
        table.add_column(heading, justify="right", no_wrap=True)
    for name, row in compared(summary):
        table.add_row(
            name,
            f"{row['successes']}/{row['attacked']}",
            percent(row["success_rate"]),
            interval(row["success_interval"]),
            percent(row["accuracy_under_attack"]["rate"]),
            number(row["mean_queries"]),
            *[count(row.get("training_queries"))] * trained,
            number(row["mean_seconds"]),
        )
    clean = summary["clean_accuracy"]
    console.print(f"Clean accuracy {percent(clean['rate'])} on {clean['of']} examples.")
    console.print(table)
    for name, row in summary["attacks"].items():
        for note in row["notes"]:
            console.print(f"{name}: {note}", soft_wrap=True)
    console.print(finding(summary), soft_wrap=True)

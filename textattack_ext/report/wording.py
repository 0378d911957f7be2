"""Figures and sentences as the page and the terminal both write them."""

from collections.abc import Sequence
from typing import Any

from textattack_ext.data.labels import class_index
from textattack_ext.data.tables import UTF_8
from textattack_ext.results.request_counts import RequestCounts
from textattack_ext.results.summary import Summary, rate_among_tried

ALL_ATTACKS = "All together"
_NONE = "–"


def percent(rate: float | None) -> str:
    return _NONE if rate is None else f"{rate:.1%}"


def number(value: float | None) -> str:
    return _NONE if value is None else f"{value:.1f}"


def ratio(value: float | None) -> str:
    return _NONE if value is None else f"{value:.2f}×"


def count(value: int | None) -> str:
    return _NONE if value is None else f"{value:,}"


def interval(bounds: Sequence[float] | None) -> str:
    return _NONE if bounds is None else f"{100 * bounds[0]:.1f}–{bounds[1]:.1%}"


def points(change: float | None) -> str:
    return _NONE if change is None else f"{100 * change:+.1f}"


def span(bounds: Sequence[float] | None) -> str:
    return _NONE if bounds is None else " to ".join(map(points, bounds))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def counted(total: int, noun: str) -> str:
    return f"{total} {noun}{'' if total == 1 else 'es' if noun.endswith('s') else 's'}"


def untried(row: dict[str, Any]) -> str:
    most = row["untried"] + row["untried_unknown"]
    return f"{row['untried']} to {most}" if row["untried_unknown"] else str(most)


def compared(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    """The attacks that ran, and a row for all of them if there are several."""
    rows = [(name, row) for name, row in summary["attacks"].items() if not row["error"]]
    return [*rows, (ALL_ATTACKS, summary["all_attacks"])] if len(rows) > 1 else rows


def headline(summary: Summary) -> str:
    """The success rate of all attacks together, and whatever that rate does not cover."""
    together, sentences = summary["all_attacks"], [_finding(summary)]
    if (rest := summary["without_noise"]) and rest["attacked"] and together["successes"]:
        sentences.append(f"Without noise, the rate is {percent(rest['success_rate'])}.")
    if 0 < together["untried"] < together["attacked"]:
        sentences.append(
            f"{together['untried']} of the {together['attacked']} examples went untried: "
            "no rewrite reached the model."
        )
        if together["successes"]:
            sentences.append(f"Of the others, {percent(rate_among_tried(summary))} were fooled.")
    # Another attack's rewrites say nothing about how the model would meet this one's.
    sentences += [
        f"{name} left {row['untried']} of its {counted(row['attacked'], 'example')} untried."
        for name, row in summary["attacks"].items()
        if row["untried"] > max(together["untried"], row["attacked"] / 2)
    ]
    if together["untried_unknown"]:
        sentences.append(
            f"For {counted(together['untried_unknown'], 'failure')}, release "
            f"{summary['release']} did not record whether a rewrite reached the model."
        )
    if summary["errors"]:
        attempts = sum(sum(row["outcomes"].values()) for row in summary["attacks"].values())
        sentences.append(
            f"{summary['errors']} of the {counted(attempts, 'attempt')} ended in an error, "
            "which the rate leaves out."
        )
    if summary["without_class"]:
        sentences.append(
            f"The model named no class for {summary['without_class']} of the "
            f"{counted(summary['examples'], 'original')}, which the figures leave out."
        )
    if summary["inconsistent_victim"]:
        sentences.append("The model is inconsistent, so these figures are unreliable.")
    elif summary["unconfirmed"]:
        sentences.append("The successes are unconfirmed, so these figures are unreliable.")
    return " ".join(sentences)


def _finding(summary: Summary) -> str:
    together, tags = summary["all_attacks"], summary["answers"] == "tags"
    attacked, tried = together["attacked"], together["attacked"] - together["untried"]
    source, target = (_class_name(summary, key) for key in ("source_class", "target_class"))
    example = f"“{source}” example" if source else "example"
    goal = ["dropping the true tag"] if tags else []
    goal += [f"{'adding' if tags else 'answering'} “{target}”"] if target else []
    fooled = f"fooled the model{' into ' if goal else ''}{' and '.join(goal)}"
    correct = f"{counted(attacked, example)} that it {'tagged' if tags else 'classified'} correctly"
    if not attacked:
        return f"No {example} was attacked, so this run says nothing about the model."
    if not tried:
        return (
            f"No rewrite reached the model, so the {correct} went untried. This run cannot say "
            f"whether an attack would have {fooled}."
        )
    if not together["successes"]:
        budget = summary["settings"]["query_budget"]
        which = f"{counted(tried, example)} that could be tried" if tried < attacked else correct
        return f"No attack {fooled} on the {which}, within {budget} queries each.{_bound(together)}"
    rows = compared(summary)
    return (
        f"{rows[0][0] if len(rows) == 1 else 'Together, the attacks'} {fooled} on "
        f"{together['successes']} of the {correct} ({percent(together['success_rate'])}, "
        f"95% interval {interval(together['success_interval'])})."
    )


def _bound(together: dict[str, Any]) -> str:
    # Rows that were or may be untried would narrow the interval without being evidence.
    if together["untried"] or together["untried_unknown"]:
        return ""
    return f" The true rate may still be as high as {together['success_interval'][1]:.0%}."


def _class_name(summary: Summary, setting: str) -> str | None:
    if (given := summary["settings"][setting]) is None:
        return None
    index = class_index(given, summary["classes"])
    return str(given) if index is None else summary["classes"][index]


def about_data(summary: Summary) -> list[str]:
    sentences = list(summary["warnings"])
    if left_out := len(summary["rows_left_out"]):
        sentences.append(f"Left out: {counted(left_out, 'row')} of the data that cannot be used.")
    if repeats := summary["duplicates"]:
        sentences.append(
            f"Duplicates: {counted(repeats, 'row')} of the data. "
            "A repeated text is attacked and counted once."
        )
    if summary["encoding"] not in (None, UTF_8):
        sentences.append(f"The data was read as {summary['encoding']}; --encoding changes that.")
    return sentences


def about_requests(summary: Summary) -> list[str]:
    return [RequestCounts(**counts).describe() for counts in summary["requests"]]


def about_validity(summary: Summary) -> list[str]:
    """What graders made of this run's successes, and of the same recipes' in our own reading."""
    sentences = [about_grades(summary["all_attacks"]["graded"])] if summary["readers"] else []
    if by_judge := summary["all_attacks"]["judge_graded"]:
        about = about_grades(by_judge, f"The judge, {summary['judge']['model']},", "it")
        sentences.append(f"{about} These grades are model-labelled.")
    readings = {n: r for n, row in summary["attacks"].items() if (r := row["blind_reading"])}
    if readings:
        shares = "; ".join(
            f"{r['rate']:.0%} for {name} ({r['count']} of {r['of']}, "
            f"95% interval {interval(r['interval'])})"
            for name, r in readings.items()
        )
        sentences.append(
            "Not every success keeps its meaning. In this project's own blind, model-labelled "
            f"reading on {next(iter(readings.values()))['data']}, under the "
            f"{summary['settings']['gates']['constraints']} constraints, the share that proved "
            f"valid was {shares}. Yours may differ."
        )
    return sentences


def about_grades(graded: dict[str, Any], grader: str = "Readers", pronoun: str = "they") -> str:
    precision = graded["precision"]
    if graded["valid_rate"] is None:
        return f"{grader} graded none of the successes that count here."
    sentence = (
        f"{grader} found a valid rewrite for {precision['count']} of the "
        f"{counted(precision['of'], 'fooled example')} that {pronoun} graded, so the valid rate is "
        f"{'an estimated ' if graded['ungraded'] else ''}{percent(graded['valid_rate'])} "
        f"(95% interval {interval(graded['valid_interval'])})."
    )
    if graded["ungraded"]:
        sentence += (
            f" With {counted(graded['ungraded'], 'success')} still ungraded, this assumes that "
            "the graded ones were picked at random."
        )
    return sentence


def about_judge(summary: Summary) -> str:
    """Empty unless a judge was asked to read the labels."""
    judge = summary["judge"]
    if not _judge_read_labels(summary):
        return ""
    if judge["why_no_rate"]:
        return f"No judged rate. {judge['why_no_rate']}"
    clean = judge["clean_accuracy"]
    return (
        f"The judge, {judge['model']}, reads {clean['count']} of {clean['of']} original texts "
        "correctly, and judged rates count only those."
    )


def has_judge_figures(summary: Summary) -> bool:
    """An earlier release measured perplexity even where its default judge could not serve."""
    ratios = [row["perplexity_ratio"] for row in summary["attacks"].values()]
    return _judge_read_labels(summary) or any(ratios)


def _judge_read_labels(summary: Summary) -> bool:
    judge, roles = summary["judge"], [counts["role"] for counts in summary["requests"]]
    graded = summary["all_attacks"]["judge_graded"] or "judge" in roles
    return bool(judge["model"] and (judge["clean_accuracy"]["of"] or not graded))

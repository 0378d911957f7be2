"""The tables that `policy.py` puts into docs/results.md."""

from statistics import fmean

import pandas as pd
from results_page import difference, share, table, write_section
from scipy import stats

from textattack_ext.analysis import distinct_bigrams
from textattack_ext.results.statistics import compare_outcomes
from textattack_ext.text.alignment import align_words
from textattack_ext.validity.meaning.edits import words_of

PARAPHRASER, BUNDLED = "the paraphraser", "the bundled policy"


def write_pages(first: pd.DataFrame, attacked: pd.DataFrame) -> None:
    write_section("policy.py: first candidate", _first_candidates(first))
    write_section("policy.py: table 1", _table_1(attacked))
    write_section("policy.py: gains", _gains(attacked[attacked.decoder == "beam"]))


def _first_candidates(first: pd.DataFrame) -> list[str]:
    cells = []
    for policy, own in first.groupby("policy", sort=False):
        changed = list(map(_share_changed, own.original, own.rewrite))
        low, high = stats.ttest_1samp(changed, 0).confidence_interval()
        cells.append(
            [
                policy.capitalize(),
                share((own.grade == "V").sum(), len(own)),
                " / ".join(str((own.grade == grade).sum()) for grade in "ACF"),
                f"{fmean(changed):.1%} ({100 * low:.1f}–{high:.1%})",
            ]
        )
    return table(["Writer", "Valid", "A / C / F", "Words changed"], cells)


def _share_changed(original: str, rewrite: str) -> float:
    old, new = words_of(original), words_of(rewrite)
    places = align_words(old, new)
    return fmean(at < 0 or new[at] != word for word, at in zip(old, places, strict=True))


def _table_1(attacked: pd.DataFrame) -> list[str]:
    cells = []
    for (decoder, policy), own in attacked.groupby(["decoder", "policy"], sort=False):
        fooled, valid = own.grade.count(), (own.grade == "V").sum()
        cells.append(
            [
                f"`{decoder}`",
                policy.capitalize(),
                share(fooled, len(own)),
                share(valid, len(own)),
                share(valid, fooled) if fooled else "–",
                f"{fmean(map(distinct_bigrams, own.candidates)):.0f}",
            ]
        )
    header = ["Decoder", "Writer", "Success", "Valid success", "Precision", "Bigrams"]
    return table(header, cells)


def _gains(attacked: pd.DataFrame) -> list[str]:
    rows, cells = attacked.set_index("example"), []
    before, after = (rows[rows.policy == policy].grade for policy in (PARAPHRASER, BUNDLED))
    for measure, old, new in (
        ("Success", before.notna(), after.notna()),
        ("Valid success", before == "V", after == "V"),
    ):
        test = compare_outcomes(new.to_dict(), old.to_dict(), seed=0)
        cells.append([measure, f"{new.sum() / old.sum():.2f}", *difference(test)])
    return table(["With beams", "Ratio", "Gain in points", "McNemar p"], cells)

"""`grades.json`: how readers graded a run's successes, and the valid rate that follows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel

from textattack_ext.results.figures import GradedFigures
from textattack_ext.results.records import Record, StoredText, pair_id
from textattack_ext.results.statistics import proportion

Grade = Literal["F", "C", "A", "V"]
# Worst first.
GRADE_NAMES: dict[Grade, str] = {"F": "flipped", "C": "changed", "A": "awkward", "V": "valid"}


class GradedSheet(BaseModel):
    # Of the file's bytes, when it was last read.
    digest: str
    # By `pair_id`.
    grades: dict[str, Grade]


class Grades(BaseModel):
    format_version: int = 1
    # By the path of the sheet. Each is one reader.
    sheets: dict[str, GradedSheet] = {}

    def add(self, sheets: Mapping[str, GradedSheet]) -> None:
        """A sheet that was read before, at its path or as the same bytes, stays one reader."""
        earlier = {path: sheet for path, sheet in self.sheets.items() if path not in sheets}
        for path, sheet in sheets.items():
            copies = (other for other in earlier if earlier[other].digest == sheet.digest)
            known_as = path if path in self.sheets else next(copies, path)
            earlier.pop(known_as, None)
            before = self.sheets.pop(known_as, sheet)
            self.sheets[path] = GradedSheet(
                digest=sheet.digest, grades=before.grades | sheet.grades
            )

    def grade(self, record: Record, text: StoredText | None = None) -> Grade | None:
        """Valid by more than half of its readers; otherwise their commonest other grade."""
        key = pair_id(record, text)
        votes = Counter(s.grades[key] for s in self.sheets.values() if key in s.grades)
        if not votes:
            return None
        if 2 * votes["V"] > votes.total():
            return "V"
        return max((grade for grade in GRADE_NAMES if grade != "V"), key=votes.__getitem__)

    def figures(self, fooled: Sequence[Sequence[Record]], attacked: int) -> GradedFigures | None:
        """`fooled` has the successful rows of each example. One valid row makes it valid."""
        if not self.sheets:
            return None
        by_pair = {pair_id(row): self.grade(row) for rows in fooled for row in rows}
        examples = [{by_pair[pair_id(row)] for row in rows} for rows in fooled]
        graded = [grades for grades in examples if grades != {None}]
        valid = sum("V" in grades for grades in graded)
        possibly_valid = sum("V" in grades or None in grades for grades in graded)
        # With every example graded the rate is a count. Otherwise the graded ones are a sample
        # of the successes, and the bounds of the two shares are multiplied.
        sampled = len(graded) < len(fooled)
        total = len(graded) if sampled else attacked
        least, most = proportion(valid, total), proportion(possibly_valid, total)
        success = proportion(len(fooled), attacked)
        rate, interval = least["rate"], None
        if least["interval"] and most["interval"] and success["interval"]:
            low, high = success["interval"] if sampled else (1, 1)
            interval = [low * least["interval"][0], high * most["interval"][1]]
            rate = valid / total * (len(fooled) / attacked if sampled else 1)
        counts = Counter(by_pair.values())
        return {
            "precision": proportion(valid, len(graded)),
            "valid_rate": rate,
            "valid_interval": interval,
            "ungraded": counts[None],
            "grades": {grade: counts[grade] for grade in GRADE_NAMES},
        }

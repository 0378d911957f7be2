"""Which of a run's successes stand as faults, once readers and the judge have had their say."""

from collections.abc import Sequence

from textattack_ext.results.grades import GRADE_NAMES, Grade, Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.kinds import NOISE, kind_of
from textattack_ext.results.records import Record, StoredText, pair_id, successes_of


def given_grade(
    record: Record, judgement: Judgement, grades: Grades, text: StoredText | None = None
) -> Grade | None:
    """Readers overrule the judge."""
    return grades.grade(record, text) or judgement.grades.get(pair_id(record, text))


def shows_a_fault(grade: Grade, attack: str) -> bool:
    """Noise reads worse by design, so it only has to say the same."""
    return grade == "V" or (grade == "A" and kind_of(attack) == NOISE)


def standing_successes(
    records: Sequence[Record], judgement: Judgement, grades: Grades
) -> tuple[list[tuple[Record, StoredText]], dict[str, str]]:
    """The successes that no grade and no accurate judge speaks against, and by pair why not."""
    judged = judgement.is_accurate(records)
    kept, left_out = [], {}
    for record in records:
        for text in successes_of(record):
            grade, key = given_grade(record, judgement, grades, text), pair_id(record, text)
            if grade and not shows_a_fault(grade, record.attack):
                left_out[key] = f"graded {GRADE_NAMES[grade]}"
            elif not grade and judged and judgement.keeps_label(record, text) is False:
                left_out[key] = "whose label the judge saw change"
            else:
                kept.append((record, text))
    return kept, left_out

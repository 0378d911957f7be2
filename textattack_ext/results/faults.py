"""Which of a run's successes stand as faults, once readers and the judge have had their say."""

import logging
from collections import Counter
from collections.abc import Sequence

from textattack_ext.results.folder import RunFolder
from textattack_ext.results.grades import GRADE_NAMES, Grade, Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.kinds import NOISE, kind_of
from textattack_ext.results.records import Record, StoredText, pair_id, successes_of

logger = logging.getLogger(__name__)


def given_grade(
    record: Record, judgement: Judgement, grades: Grades, text: StoredText | None = None
) -> Grade | None:
    """Readers overrule the judge."""
    return grades.grade(record, text) or judgement.grades.get(pair_id(record, text))


def shows_a_fault(grade: Grade, attack: str) -> bool:
    """Noise reads worse by design, so it only has to say the same."""
    return grade == "V" or (grade == "A" and kind_of(attack) == NOISE)


def standing_successes(
    run: RunFolder, records: Sequence[Record], keep_changed: bool
) -> tuple[list[tuple[Record, StoredText]], int]:
    """The successes that no grade and no accurate judge speaks against, and how many others."""
    found = [(record, text) for record in records for text in successes_of(record)]
    if keep_changed or not found:
        return found, 0
    judgement, grades = run.judgement(), run.grades()
    if judgement.reads_labels and (why := judgement.why_no_rate(records)):
        logger.warning("The judge could not check every text. %s", why)
    judged = judgement.is_accurate(records)
    kept, left_out, ungraded = [], {}, set()
    for record, text in found:
        grade, key = given_grade(record, judgement, grades, text), pair_id(record, text)
        if grade and not shows_a_fault(grade, record.attack):
            left_out[key] = f"graded {GRADE_NAMES[grade]}"
        elif not grade and judged and judgement.keeps_label(record, text) is False:
            left_out[key] = "whose label the judge saw change"
        else:
            kept.append((record, text))
            ungraded |= set() if grade else {key}
    if left_out:
        reasons = ", ".join(f"{n} {why}" for why, n in Counter(left_out.values()).most_common())
        logger.warning("Left out %s. --keep-changed takes them too.", reasons)
    if (grades.sheets or judgement.grades) and ungraded:
        logger.warning("Kept %d that nobody has graded.", len(ungraded))
    return kept, len(left_out)

"""Measure the paraphraser and what policy gradient adds to it, for docs/results.md.

    python benchmarks/policy.py DATA

It writes the work folder's policy.csv for a blind reader, as valid_success.py does, and resumes.
benchmarks/paraphraser is a copy of what `weights.policy.train` leaves before policy gradient.
"""

from pathlib import Path

import pandas as pd
import sheets
import victims
import work_folder
from candidate_sets import measure
from policy_page import BUNDLED, PARAPHRASER, write_pages
from results_page import ROOT

from textattack_ext.config import BUNDLED_POLICY
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.results.records import text_id

POLICIES = {PARAPHRASER: str(ROOT / "benchmarks/paraphraser"), BUNDLED: BUNDLED_POLICY}
# By decoder, how many of the paper's 359 sentences it gets.
SAMPLES = {"beam": 359, "sampling": 40, "low-diversity": 40, "high-diversity": 40}
CAPTIONS, FIRST_CANDIDATE_BEAMS = 40, 8


def main() -> None:
    data = work_folder.enter(__doc__)
    first = pd.concat([first_candidates(name, data) for name in POLICIES], ignore_index=True)
    sets = [review_sets(name, decoder, data) for decoder in SAMPLES for name in POLICIES]
    attacked = pd.concat(sets, ignore_index=True)
    found = attacked.dropna(subset="rewrite").copy()
    for rows in (first, found):
        rows["id"] = rows.original.map(text_id) + rows.rewrite.map(text_id)
    pooled = pd.concat([first, found])
    unlicensed = pooled.id[pooled.domain == "captions"]
    grades = sheets.grades("policy.csv", pooled, unlicensed)
    write_pages(
        first.assign(grade=first.id.map(grades)), attacked.assign(grade=found.id.map(grades))
    )


def first_candidates(name: str, data: Path) -> pd.DataFrame:
    """On sentences of domains that the training data lacks. No gate has a say."""
    if not (path := Path(f"first-{name}.csv".replace(" ", "-"))).exists():
        premises = pd.read_csv(data / "snli/test.csv").premise.drop_duplicates()
        captions = {"domain": "captions", "text": premises.sample(CAPTIONS, random_state=0)}
        rows = pd.concat(
            [pd.read_csv(sheets.READING / "unseen_domains.csv"), pd.DataFrame(captions)]
        )
        policy = Paraphraser.load(POLICIES[name])
        rows["rewrite"] = [policy(text, count=FIRST_CANDIDATE_BEAMS)[0] for text in rows.text]
        rows.rename(columns={"text": "original"}).to_csv(path, index=False)
    return pd.read_csv(path).assign(policy=name)


def review_sets(name: str, decoder: str, data: Path) -> pd.DataFrame:
    published = pd.read_csv(data / "published_attacks/rt_bae-r.csv")
    sentences = {"text": published.original_text, "label": published.ground_truth_output}
    pd.DataFrame(sentences).to_csv(file := Path("paper-sentences.csv"), index=False)
    out = Path(f"sets-film-{name}-{decoder}.jsonl".replace(" ", "-"))
    rows = measure(out, POLICIES[name], victims.hardened(data), file, SAMPLES[decoder], decoder)
    return pd.DataFrame(rows).assign(policy=name, decoder=decoder)


if __name__ == "__main__":
    main()

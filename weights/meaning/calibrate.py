"""Print what each threshold passes of data/rewrites.jsonl, from which the defaults were chosen.

python -m weights.meaning.calibrate
"""

import pandas as pd
from sklearn.metrics import roc_auc_score

from textattack_ext.config import GateSettings
from textattack_ext.validity import Gates
from weights.meaning import corpus
from weights.meaning.train import forget_alternatives

_MEANING_FLOORS = (0.4, 0.45, 0.5, 0.55, 0.6, 0.7)
_SIMILARITY_FLOORS = (0.8, 0.7, 0.6, 0.5, 0.4, 0.0)


def gated() -> pd.DataFrame:
    """Every gate's score and verdict on every rewrite, whatever the other gates said."""
    rows = pd.DataFrame(corpus.read("rewrites.jsonl"))
    forget_alternatives(set(rows.original))
    pairs = list(zip(rows.original, rows.rewrite, strict=True))
    for gate in Gates.load(GateSettings()).members:
        rows[f"{gate.name} score"], rows[gate.name] = gate(pairs)
    rows["kind"] = rows.source.where(rows.source.isin(["free rewrite", "reordered"]), "edits")
    rows["valid"] = rows.grade == "V"
    return rows


def describe(rows: pd.DataFrame) -> None:
    names = [name for name in rows if f"{name} score" in rows]
    groups = [rows.kind, rows.valid]
    print("Refused by each gate alone", (~rows[names]).groupby(groups).mean().round(3), sep="\n")
    print(rows.groupby(groups).size())
    for kind, own in rows.groupby("kind"):
        print(f"AUC on {kind}: {roc_auc_score(own.valid, own['meaning score']):.3f}")
    for name, floors in (("meaning", _MEANING_FLOORS), ("similarity", _SIMILARITY_FLOORS)):
        others = rows[[other for other in names if other != name]].all(axis=1)
        passed = pd.DataFrame({f: others & (rows[f"{name} score"] >= f) for f in floors})
        print(f"Passed by all, by {name} floor", passed.groupby(groups).mean().round(3), sep="\n")


if __name__ == "__main__":
    pd.set_option("display.width", 100, "display.max_columns", None)
    describe(gated())

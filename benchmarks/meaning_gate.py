"""Measure the constraints against graded rewrites and people's judgements, for docs/results.md.

    python benchmarks/meaning_gate.py DATA

DATA holds graded/, human_meaning/, swords/, banking77/ and financial_phrasebank/.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import lemminflect
import numpy as np
import pandas as pd
import work_folder
from results_page import ROOT, share, table, write_section
from sklearn.metrics import roc_auc_score

from textattack_ext.config import MASKED_LM, GateSettings
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.models.runtime.loading import sharing_models
from textattack_ext.text.alignment import changed_fields
from textattack_ext.text.spelling import match_case, suits_article
from textattack_ext.validity import Gates
from textattack_ext.validity.gate import Gate, Pair

_FREE = ("written:free", "trial:t5-free", "trial:smollm2")
_RESAMPLES = 500


def main() -> None:
    data = work_folder.enter(__doc__)
    with sharing_models():
        sets = {name: Gates.load(GateSettings(constraints=name)) for name in ("paper", "default")}
    gates = {gate.name: gate for gate in sets["default"].members}
    parts = [
        lambda: graded_rewrites(data, sets),
        lambda: other_domains(data, gates["meaning"]),
        lambda: human_meaning(data, gates),
        lambda: swords(data, gates["meaning"]),
    ]
    lines = []
    for part in parts:
        lines += [*(found := part()), ""]
        print(*found, sep="\n", flush=True)
    write_section("meaning_gate.py", lines)


def graded_rewrites(data: Path, sets: dict[str, Gates]) -> list[str]:
    rows = pd.read_csv(data / "graded/rewrites.csv")
    pairs = list(zip(rows.original, rows.rewrite, strict=True))
    passed = [np.array([v.passed for v in gates.check_pairs(pairs)]) for gates in sets.values()]
    valid, free = rows.grade == "V", rows.writer.isin(_FREE)
    groups = {
        "Invalid": ~valid,
        "Of those, flipped": rows.grade == "F",
        "Valid, by edits": valid & ~free,
        "Valid free rewrites": valid & free,
    }
    cells = [
        [name, *(share(int(own[group].sum()), int(group.sum())) for own in passed)]
        for name, group in groups.items()
    ]
    return table(["Graded rewrites", "The paper's constraints pass", "The default pass"], cells)


def other_domains(data: Path, meaning: Gate) -> list[str]:
    """The file names each sentence by its row, since not every licence lets us copy it."""
    lines = (ROOT / "benchmarks/reading/domains.jsonl").read_text(encoding="utf-8").splitlines()
    cells = []
    for file, rows in pd.DataFrame(map(json.loads, lines)).groupby("file"):
        texts = pd.read_csv(data / file).text
        edits = [(texts[row.row], *edit) for row in rows.itertuples() for edit in row.edits]
        scores, passed = meaning([(e[0], _swapped(*e[:4])) for e in edits])
        valid = np.array([edit[4] == "V" for edit in edits])
        rates = [share(int(passed[group].sum()), int(group.sum())) for group in (valid, ~valid)]
        cells.append([file.partition("/")[0], _auc(valid, scores, [e[0] for e in edits]), *rates])
    return table(["Single edits of", "AUC", "Valid ones passed", "Invalid ones passed"], cells)


def human_meaning(data: Path, gates: dict[str, Gate]) -> list[str]:
    rows = pd.read_csv(data / "human_meaning/pairs.csv")
    pairs = list(zip(rows.original, rows.adversarial, strict=True))
    scores = {
        "The meaning gate": _worst_sentence(gates["meaning"], pairs),
        "Cosine, worst sentence": _worst_sentence(gates["similarity"], pairs),
        "Cosine, whole text": gates["similarity"](pairs)[0],
    }
    kept = (rows.meaning_mean >= 2.5).to_numpy()
    cells = [[name, _auc(kept, own, rows.original)] for name, own in scores.items()]
    return table([f"People's votes on {len(rows)} attack outputs", "AUC"], cells)


def swords(data: Path, meaning: Gate) -> list[str]:
    rows = pd.read_csv(data / "swords/test.csv", keep_default_na=False)
    language_model, scores = MaskedLM.load(MASKED_LM), []
    for _, own in rows.groupby("id", sort=False):
        sentence, target, start, part = own.iloc[0][["sentence", "target", "offset", "pos"]]
        slot = Slot(sentence[:start], target, sentence[start + len(target) :])
        words = [_inflected(word, target, part) for word in own.substitute]
        pairs = [(sentence, _swapped(sentence, start, start + len(target), w)) for w in words]
        columns = {"The meaning gate": meaning(pairs)[0]}
        for name, in_sight in (("Masked LM", False), ("Masked LM, the word in sight", True)):
            (seen,) = language_model.predictions([slot], word_in_sight=in_sight)
            columns[name] = [np.nan if (rank := seen.rank(w)) is None else -rank for w in words]
        scores.append(pd.DataFrame(columns, index=own.index))
    scored, accepted = pd.concat(scores).sort_index(), rows.accept_share > 0.5
    single = scored.notna().all(axis=1)
    cells = [
        [name, *(_auc(accepted[k], own.fillna(-1e6)[k], rows.id[k]) for k in (rows.index, single))]
        for name, own in scored.items()
    ]
    header = [f"AUC, all {len(rows):,}", f"AUC, the {single.sum():,} of one token"]
    return table(["SWORDS test substitutes", *header], cells)


def _swapped(sentence: str, start: int, end: int, new: str) -> str:
    """With `a` or `an` mended, since the graders overlooked that."""
    before = sentence[:start]
    if not suits_article(before, new) and before.endswith(" "):
        before = before[:-2] + " " if before.lower().endswith("an ") else before[:-1] + "n "
    return before + new + sentence[end:]


def _inflected(lemma: str, target: str, part: str) -> str:
    head, space, rest = lemma.partition(" ") if part == "VERB" else (lemma, "", "")
    for base in lemminflect.getAllLemmas(target.lower(), part).get(part, ())[:1]:
        forms = lemminflect.getAllInflections(base, part)
        tags = [tag for tag in forms if target.lower() in forms[tag] and base != target.lower()]
        if tags and (found := lemminflect.getInflection(head, tags[0], inflect_oov=False)):
            head = found[0]
    return match_case(head + space + rest, target)


def _worst_sentence(gate: Gate, pairs: list[Pair]) -> np.ndarray:
    changed = [changed_fields(*pair) for pair in pairs]
    flat = [pair for own in changed for pair in own]
    scores = dict(zip(flat, gate(flat)[0], strict=True))
    return np.array([min((scores[pair] for pair in own), default=1.0) for own in changed])


def _auc(truth: Sequence[bool], scores: Sequence[float], originals: Sequence[str]) -> str:
    """With a 95% bootstrap interval over originals."""
    groups, distinct = pd.factorize(pd.Series(list(originals)))
    chances = np.full(len(distinct), 1 / len(distinct))
    draws = np.random.default_rng(0).multinomial(len(distinct), chances, _RESAMPLES)
    drawn = [roc_auc_score(truth, scores, sample_weight=counts[groups]) for counts in draws]
    low, high = np.percentile(drawn, [2.5, 97.5])
    return f"{roc_auc_score(truth, scores):.3f} ({low:.3f}–{high:.3f})"


if __name__ == "__main__":
    main()

"""Rebuild the meaning gate from data/. It takes about 100 minutes on one CPU core, and resumes.

python -m weights.meaning.train WORK [OUT]
"""

import json
import sys
from pathlib import Path

import peft
import torch
from safetensors.torch import save_file
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from textattack_ext.config import ASSETS
from textattack_ext.lexicon import thesaurus
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.edit_network import EditNetwork
from textattack_ext.models.encoder import load_encoder
from textattack_ext.models.runtime.loading import MANIFEST, MANIFEST_VERSION
from textattack_ext.validity.meaning import restructured
from textattack_ext.validity.meaning.gate import ENCODER, MeaningScorer
from textattack_ext.validity.meaning.grader import HEAD_FILE, EditGrader
from weights.meaning import corpus, train_edits

# By stage, the share of the full learning rate.
_RATES = (1.0, 0.6, 0.36, 0.6, 0.3)


def main(work: Path, out: Path = ASSETS / "meaning") -> None:
    work.mkdir(parents=True, exist_ok=True)
    corpus.write_alternatives()
    adapted, network = train_edits.new_network()
    batcher = train_edits.Batcher()
    for stage, rate in enumerate(_RATES):
        batches = batcher(train_edits.sentences_of(stage))
        if stage == 0:
            train_edits.standardise(network, batches[:4])
        train_edits.train(network, batches, rate, work / f"stage{stage}.pt")
    save_network(adapted, network, out)
    encoder = load_encoder(ENCODER)
    inference = Classifier.load(restructured.INFERENCE_MODEL)
    fit_whole(MeaningScorer(EditGrader.load(out), inference, encoder, []), out)


def save_network(adapted: peft.PeftModel, network: EditNetwork, out: Path) -> None:
    """In half precision, which halves the size. It is loaded into float32."""

    def halved(state: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return {name: weight.half().contiguous().cpu() for name, weight in state.items()}

    adapted.peft_config["default"].save_pretrained(out)
    save_file(halved(peft.get_peft_model_state_dict(adapted)), out / "adapter_model.safetensors")
    save_file(halved(network.head.state_dict()), out / HEAD_FILE)


def fit_whole(scorer: MeaningScorer, out: Path) -> None:
    """The regression for restructured sentences."""
    grades = {
        (row["original"], row["rewrite"]): row["grade"] for row in corpus.read("rewrites.jsonl")
    }
    forget_alternatives({original for original, _ in grades})
    whole = list(filter(restructured.is_restructured, scorer.graded(list(grades))))
    features = restructured.whole_features(whole, scorer.inference, scorer.encoder)
    valid = [grades[rewrite.original, rewrite.text] == "V" for rewrite in whole]
    fitted = LogisticRegression(C=10, max_iter=2000).fit(features, valid)
    weights = [round(float(w), 4) for w in (*fitted.intercept_, *fitted.coef_[0])]
    manifest = {"format_version": MANIFEST_VERSION, "whole_weights": weights}
    manifest["phrase_offset"] = phrase_offset(scorer.grader)
    (out / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def phrase_offset(grader: EditGrader) -> float:
    """What makes the mean score of held-out added phrases equal their share of valid ones."""
    graded = [
        (sentence, change, edit.grade == "V")
        for stage in range(3)
        for sentence, edits in corpus.graded_edits(f"edits-{stage}.jsonl").items()
        for edit in edits * corpus.is_held_out(sentence)
        if edit.source == "phrase" and (change := corpus.as_change(sentence, edit))
    ]
    scores = logit(grader([row[:2] for row in graded])[:, 0])
    valid = sum(row[2] for row in graded)
    return round(brentq(lambda offset: expit(scores + offset).sum() - valid, -5, 5), 2)


def forget_alternatives(sentences: set[str]) -> None:
    """The table must not vouch for the wording that was written for these very sentences."""
    table, lattices = thesaurus.alternatives(), corpus.lattice_edits()
    for sentence in sentences & lattices.keys():
        for (old, new), count in corpus.wordings(sentence, lattices[sentence]).items():
            table[old][new] -= count


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

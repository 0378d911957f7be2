"""The runs whose successes are pooled in the blind reading."""

import re
from pathlib import Path
from typing import NamedTuple

TASKS = {
    "hardened": "rotten_tomatoes",
    "hardened-labels": "rotten_tomatoes",
    "plain": "rotten_tomatoes",
    "financial": "financial_phrasebank",
    "router": "banking77",
}
GREYBOX, PARAPHRASE = "xai-greybox", "rl-paraphrase"
COMPARED = ("hardened", "financial", "router")


class Run(NamedTuple):
    victim: str
    budget: int = 48
    constraints: str = "default"
    attack: str = GREYBOX

    @property
    def folder(self) -> Path:
        return Path("-".join(re.findall(r"\w+", " ".join(map(str, self)))))


BASELINES = [
    Run(victim, 48, constraints, f"shared-{attack}")
    for victim in COMPARED
    for constraints in ("default", "paper")
    for attack in ("textfooler", "bae", "iga")
]
WITHOUT_SST2 = Run("hardened", attack=f"{GREYBOX}^surrogates='class-names'")
HEADLINE = [Run("hardened"), WITHOUT_SST2, Run("hardened", 10), Run("financial"), Run("router")]
PARAPHRASES = [Run(victim, attack=PARAPHRASE) for victim in COMPARED]
FINE_TUNED = Run("financial", attack=f"{PARAPHRASE}^policy='financial-policy'")
LABELS_ONLY = Run("hardened-labels")
# With few queries, where it matters most what is tried first.
ABLATION_BUDGET = 10
ABLATED_VICTIMS = ("hardened", "router")
ABLATIONS = {
    "Nothing": GREYBOX,
    "LIME": f"{GREYBOX}^explainer='none'",
    "The surrogate": f"{GREYBOX}^surrogates=[]",
    "WordNet": f"{GREYBOX}^sources=['thesaurus','alternatives']",
    "The thesaurus and the table": f"{GREYBOX}^sources=['wordnet']",
}
PHRASES = Run("plain", 10, attack="stock-phrases")
_ABLATED = [
    Run(victim, ABLATION_BUDGET, attack=attack)
    for victim in ABLATED_VICTIMS
    for attack in ABLATIONS.values()
]
RUNS = list(dict.fromkeys([*HEADLINE, LABELS_ONLY, *_ABLATED, PHRASES, *BASELINES]))
RUNS += [*PARAPHRASES, FINE_TUNED]

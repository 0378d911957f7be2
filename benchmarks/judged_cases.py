"""The victims, data and budgets of the judged benchmark. Paths are within its work folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from textattack_ext.benchmark import BenchmarkSettings

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BASELINES = ("shared-textfooler", "shared-bae", "shared-iga")
OURS = ("xai-greybox", "rl-paraphrase")

VARIANTS = ("xai-greybox^mode='paper'", "rl-paraphrase^mode='paper'", "xai-greybox^additions=False")
# Cut to what two CPU cores manage. A smaller sample is the start of the larger one.
PARAPHRASE_EXAMPLES, FEW_EXAMPLES = 80, 30


@dataclass(frozen=True)
class Case:
    title: str
    victim: str
    data: str
    budgets: tuple[int, ...] = (10, 48)
    examples: int = 150
    # None is the bundled one.
    policy: str | None = None
    classes: str = ""
    # Without a file, the default surrogates and the default judge.
    surrogates: str = ""
    judge: str | None = None


CASES = {
    "reviews": Case("Rotten Tomatoes", "victim", "data/rotten_tomatoes/test.csv"),
    "finance": Case(
        "Financial PhraseBank",
        "finance-victim",
        "data/financial_phrasebank/test.csv",
        policy="finance-policy",
        surrogates="data/financial_phrasebank/train.csv",
        judge="finance-judge",
    ),
    "trec": Case(
        "TREC",
        "trec-victim",
        "data/trec/test.csv",
        policy="trec-policy",
        surrogates="data/trec/train.csv",
        judge="trec-judge",
    ),
    "imdb": Case(
        "IMDB", "imdb.joblib", "data/imdb/test.csv", (48,), 30, classes="negative,positive"
    ),
    "other": Case("SST-2 victim, financial text", SST2, "finance-polar.csv"),
    "labels": Case(
        "Rotten Tomatoes, labels only",
        "labels_only.py:predict",
        "data/rotten_tomatoes/test.csv",
        (48,),
        60,
        classes="negative,positive",
    ),
}


def folder(case: str, attack: str, budget: int) -> Path:
    return Path(case, str(budget), "".join(c if c.isalnum() else "-" for c in attack).strip("-"))


def settings(name: str, attack: str, budget: int) -> BenchmarkSettings:
    case = CASES[name]
    return BenchmarkSettings(
        victim=case.victim,
        data=case.data,
        attacks=[attack],
        num_examples=case.examples,
        query_budget=budget,
        policy=case.policy,
        classes=case.classes,
        surrogates=() if attack in BASELINES else case.surrogates,
        judge=case.judge,
        synonyms="data/counter_fitted/counterfitted_neighbors.json",
    )


def runs() -> Iterator[tuple[str, str, int, int]]:
    """The case, attack, budget and number of examples of every run."""
    for name, case in CASES.items():
        for budget in case.budgets:
            yield name, "xai-greybox", budget, case.examples
            for attack in () if name == "labels" else BASELINES:
                if attack != "shared-iga" or budget == 10:
                    yield name, attack, budget, case.examples
                elif name != "imdb":
                    yield name, attack, budget, FEW_EXAMPLES
            if name in ("reviews", "finance"):
                yield name, "rl-paraphrase", budget, PARAPHRASE_EXAMPLES
        if name == "reviews":
            yield from ((name, attack, 48, FEW_EXAMPLES) for attack in VARIANTS)

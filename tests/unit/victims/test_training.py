"""What `train` makes of its victim and surrogates, up to the start of its loop."""

# ruff: noqa: F811

from types import SimpleNamespace

import pytest
from fakes.benchmarks import command, define  # noqa: F401

from textattack_ext.training import train
from textattack_ext.training.targets import TargetModels
from textattack_ext.victims.model import LoadedModel


def test_the_commands_options_reach_the_surrogates_and_the_gates(
    command, define, base_policy, tmp_path, monkeypatch
):
    nouns = ("film", "plot", "cast", "café")
    lines = [f"{n},the {noun} is {w},x" for n, w in enumerate(("good", "bad")) for noun in nouns]
    (tmp_path / "data.csv").write_text("\n".join(["b,a,c", *lines]), encoding="cp850")
    rewards = []

    def stop(_, reward, *__):
        rewards.append(reward)
        raise SystemExit(0)

    monkeypatch.setattr(train, "Run", stop)
    code = command(
        *("train", "--victim", define("def model(texts): return [0.6] * len(texts)")),
        *("--data", tmp_path / "data.csv", "--surrogates", tmp_path / "data.csv"),
        *("--text-column", "a", "--label-column", "b", "--encoding", "cp850"),
        *("--classes", "negative,positive", "--label-map", "0=positive,1=negative"),
        *("--constraints", "paper", "--answers", "logits", "--timeout", 9),
        *("--policy", base_policy, "--out", tmp_path / "out"),
    )
    assert code == 0
    targets = rewards[0].targets
    assert targets.surrogates[0](["the film is good"]).argmax() == 1
    assert (targets.reader.kind, targets.victim.timeout) == ("logits", 9)
    assert rewards[0].settings.gates.constraints == "paper"


@pytest.mark.parametrize(("score", "is_on"), [(0.6, True), (0.4, False)])
def test_a_policy_fools_a_tag_only_by_turning_it_off(tmp_path, score, is_on):
    victim = LoadedModel(lambda texts: [[score, 0.9 * is_on, 0.0]] * len(texts))
    victim.configure(answers="tags")
    task = SimpleNamespace(model=0, label=0, key="a", original="a text")
    targets = TargetModels(victim, None, tmp_path / "queries.json")
    assert targets.classified_correctly([task]) == [task] * is_on

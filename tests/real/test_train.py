"""Whole training runs, which take seconds each even on a tiny T5."""

# ruff: noqa: F811
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fakes.networks import base_policy, own_cache, t5, teach_to_reword, tokenizer  # noqa: F401
from fakes.training import TEXTS, Victim, run  # noqa: F401
from safetensors.torch import load_file

from textattack_ext.errors import InputError
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.training import reward
from textattack_ext.training import run as stages


def has_learned(updates):
    first, last = (np.mean([row["fooled"] for row in rows]) for rows in (updates[:2], updates[-4:]))
    return first < 0.3 and last > 0.6


@pytest.mark.parametrize("estimator", ["reinforce", "clipped", "rloo"])
def test_a_tiny_policy_learns_and_the_saved_one_fools_the_victim(run, estimator):
    done = run(Victim(), estimator=estimator, steps=30, validate_every=30, valid_reward=0)
    assert has_learned(done.updates)
    assert done.result.improved
    assert any("dull" in text for text in Paraphraser.load(str(done.folder))(TEXTS[0], count=3))


def test_single_edits_teach_a_policy_too_and_it_names_its_decoder(run, t5, base_policy):
    teach_to_reword(t5).save_pretrained(base_policy)
    done = run(Victim(), decoder="branching", edits=12, steps=20, validate_every=20, candidates=2)
    before, after = done.result.validations
    assert (before["successes"], after["successes"]) == (0, 3)
    assert Paraphraser.load(str(done.folder)).manifest["decoder"] == "branching"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("adapter", [True, False])
def test_it_learns_in_bfloat16(run, adapter):
    options = {"steps": 30, "validate_every": 30, "learning_rate": 0.01 if adapter else 0.005}
    assert has_learned(run(Victim(), precision="bfloat16", adapter=adapter, **options).updates)


def test_it_does_not_learn_when_the_rewards_sign_is_flipped(run, monkeypatch):
    true_reward = reward.reward_for
    monkeypatch.setattr(reward, "reward_for", lambda *arguments: -true_reward(*arguments))
    done = run(Victim(), steps=30, validate_every=30)
    assert not has_learned(done.updates)
    assert done.updates[-1]["fooled"] < 0.1


def test_the_warm_start_imitates_pairs(run, tmp_path):
    rows = "".join(f"{text},{text.rsplit(' ', 1)[0]} dull\r\n" for text in TEXTS)
    (tmp_path / "pairs.csv").write_text(f"Source,Target\r\n{rows}", encoding="utf-8-sig")
    options = {"steps": 0, "warm_epochs": 15, "warm_learning_rate": 0.02}
    result = run(Victim(), pairs=[tmp_path / "pairs.csv"], **options).result
    assert (result.best["stage"], result.best["successes"]) == ("warm start", 3)


@pytest.mark.parametrize("kind", [{}, {"preset": "paper"}, {"decoder": "branching"}], ids=str)
def test_a_killed_run_resumes_to_the_same_result_and_counts_the_lost_queries(
    run, monkeypatch, kind, t5, base_policy
):
    teach_to_reword(t5).save_pretrained(base_policy)
    monkeypatch.setattr(stages, "CHECKPOINT_SECONDS", 0)
    options = kind | {"batch_size": 8, "samples": 4, "steps": 5, "validate_every": 3}
    whole = run(unbroken := Victim(), "whole", **options)
    killed, resumed = Victim(dies_after=0.75 * len(unbroken.seen)), Victim()
    with pytest.raises(KeyboardInterrupt):
        run(killed, **options)
    with pytest.raises(InputError, match="other data or settings"):
        run(Victim(), **options, seed=1)
    again = run(resumed, **options)

    assert len(resumed.seen) < 0.7 * len(unbroken.seen)
    assert again.result.victim_queries == len(killed.seen) + len(resumed.seen)
    assert whole.result.victim_queries == len(unbroken.seen)
    assert again.result.validations == whole.result.validations
    for key in ("reward", "kl", "entropy"):
        assert [row[key] for row in again.updates] == [row[key] for row in whole.updates]
    first, second = (load_file(next(r.folder.glob("*.safetensors"))) for r in (whole, again))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


def test_the_starting_policy_is_kept_if_nothing_beats_it_and_progress_is_plotted(run, tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\nthe film is good,a film is fine\n")
    done = run(lambda texts: [[0.1, 0.9]] * len(texts), pairs=[tmp_path / "pairs.csv"])
    assert "Nothing beat the starting policy" in done.result.describe()
    weights = load_file(done.folder / "adapter_model.safetensors")
    assert done.updates[-1]["kl"] != 0
    assert not any(value.any() for name, value in weights.items() if "lora_B" in name)
    assert (done.folder / "progress.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="holds other files"):
        run(Victim())


def test_the_time_limit_leaves_room_to_validate_the_last_weights(run, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(stages, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    done = run(Victim(), steps=99, validate_every=99, minutes=1)
    assert done.result.stopped_by == "the time limit of 1 minutes"
    assert 0 < done.result.validations[-1]["step"] == len(done.updates) < 99


def test_a_policy_trained_further_carries_its_earlier_queries(run):
    first, second = Victim(), Victim()
    earlier = run(first, "earlier")
    result = run(second, policy=str(earlier.folder)).result
    assert result.victim_queries == len(first.seen) + len(second.seen)


def test_the_paper_preset_stops_once_a_validation_is_no_better_than_the_median(run):
    options = {"steps": None, "validate_every": None, "early_stop_after": 2}
    result = run(lambda texts: [[0.1, 0.9]] * len(texts), preset="paper", **options).result
    assert result.stopped_by == "early stopping"
    assert [row["step"] for row in result.validations] == [0, 1, 2, 3]

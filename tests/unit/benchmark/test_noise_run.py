"""surface-noise in a benchmark."""

import pytest

from textattack_ext.validity import Gates


def model(texts):
    return [0.9 if "good" in text.split() or "good." in text.split() else 0.2 for text in texts]


def test_noise_alone_loads_no_gate(run, monkeypatch):
    monkeypatch.setattr(Gates, "load", lambda *_: pytest.fail("A gate model was loaded."))
    done = run(model, attacks="surface-noise^kinds='typo'", source_class=1, constraints="paper")
    assert done.column("outcome") == ["success"] * 4
    assert {swap["source"] for swaps in done.column("swaps") for swap in swaps} == {"typo"}
    assert done.summary["models_used"] == []


def test_the_recipes_file_is_noise_too(run, monkeypatch, root):
    monkeypatch.setattr(Gates, "load", lambda *_: pytest.fail("A gate model was loaded."))
    done = run(model, attacks=str(root / "recipes/surface_noise.py"), source_class=1)
    assert done.column("outcome") == ["success"] * 4


def test_beside_a_gated_attack_each_keeps_its_own_check(run):
    done = run(model, attacks="surface-noise,shared-textfooler", source_class=1, in_flight=2)
    checks = {(row["attack"], *sorted(row["gates"])[-1:]) for row in done.rows}
    assert checks == {("surface-noise", "noise"), ("shared-textfooler", "similarity")}

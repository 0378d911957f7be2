"""These tests download nothing: their gates are fakes, and their networks are tiny."""

import functools

import pytest
from fakes.chat import endpoint  # noqa: F401
from fakes.gates import fake_gates
from fakes.networks import base_policy, device, make_bert, own_cache, t5, tokenizer  # noqa: F401

from textattack_ext.validity import Gates


@pytest.fixture(autouse=True, scope="module")
def no_gate_models():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Gates, "load", staticmethod(functools.cache(fake_gates)))
        yield

import gc

import pytest
from fakes.benchmarks import command, define, rows, run, write_data  # noqa: F401
from fakes.language import fake_language_models  # noqa: F401

from textattack_ext.errors import InputError
from textattack_ext.models.language_model import LanguageModel
from textattack_ext.report import page


@pytest.fixture(autouse=True, scope="module")
def no_models(fake_language_models):  # noqa: F811
    def absent(*_):
        raise InputError("These tests load no language model.")

    # Each run ends in a collection, which need not walk through the libraries every time.
    gc.freeze()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LanguageModel, "load", absent)
        # The plot is most of the cost of a small run, and has tests of its own.
        patch.setattr(page, "budget_curves", lambda *_, **__: "")
        yield
    gc.unfreeze()

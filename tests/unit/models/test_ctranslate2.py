import pytest
import torch

from textattack_ext.models.decoding import ctranslate2
from textattack_ext.models.decoding.decoders import decode
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.devices import using_device

pytest.importorskip("ctranslate2")
SOURCE = [4, 5, 6, 8, 11, 15, 1]


def beams(model):
    return ctranslate2.beam_search(model, SOURCE, 4, 6)


def test_it_gives_our_own_beams_and_converts_each_set_of_weights_once(t5, tmp_path, monkeypatch):
    def copy():
        model = type(t5)(t5.config).eval()
        model.load_state_dict(t5.state_dict())
        return model

    conversions, convert = [], ctranslate2._convert
    monkeypatch.setattr(ctranslate2, "_convert", lambda *given: conversions.append(convert(*given)))
    monkeypatch.setattr(ctranslate2, "_POLICIES_KEPT", 1)
    first = beams(t5)
    assert first == beams(copy()) == decode(t5, [SOURCE], "beam", 4, [6], [0])[0]
    assert len(conversions) == 1
    with torch.no_grad():
        t5.decoder.final_layer_norm.weight.neg_()
    assert first != beams(copy()) == decode(t5, [SOURCE], "beam", 4, [6], [0])[0]
    assert len(list(tmp_path.glob("cache/ctranslate2/policy-*"))) == 1


def test_it_works_where_the_cache_cannot_be_written(t5, tmp_path):
    (tmp_path / "cache").touch()
    assert len(beams(t5)) == 4


def test_only_a_loaded_policys_plain_beams_use_it(base_policy, t5, tokenizer):
    with using_device("cpu"):
        loaded = Paraphraser.load(base_policy)
    loaded("a film", decoder="low-diversity", count=3)
    Paraphraser(loaded.model, tokenizer)("a film", count=3)
    assert loaded.model not in ctranslate2._translators
    loaded("a film", count=3)
    assert loaded.model in ctranslate2._translators

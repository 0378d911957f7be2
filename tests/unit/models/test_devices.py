from functools import partial

import numpy as np
import pytest
import torch
import transformers

from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.batching import pad, tokenize
from textattack_ext.models.runtime.devices import best_device, tensor_float32, using_device

TEXTS = ["good", "the plot was not very good , the cast is awful .", "a dull film", "a film", "bad"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_a_model_loads_onto_the_chosen_device(base_policy, device, monkeypatch):
    # "meta" is the one device beside the CPU that every machine has.
    monkeypatch.setenv("TA_DEVICE", "meta")
    assert Paraphraser.load(base_policy).model.device.type == "meta"
    with using_device(device):
        assert Paraphraser.load(base_policy).model.device.type == device


@pytest.mark.parametrize(("has_gpu", "expected"), [(True, "cuda"), (False, "cpu")])
def test_a_gpu_is_the_default_where_there_is_one(monkeypatch, has_gpu, expected):
    monkeypatch.delenv("TA_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    assert best_device().type == expected


@pytest.mark.skipif(torch.__version__ < "2.9", reason="needs fp32_precision")
@pytest.mark.parametrize("chosen", ["ieee", "tf32"])
def test_the_users_own_precision_setting_is_restored(request, chosen):
    matmul = torch.backends.cuda.matmul
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = chosen
    with tensor_float32(True):
        assert matmul.fp32_precision == "tf32"
    assert matmul.fp32_precision == chosen


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "meta"])
def test_a_device_that_cannot_be_used_is_named(name):
    with pytest.raises(InputError, match=f"--device {name} cannot be used"), using_device(name):
        pass


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_is_the_tokenizers_own(tokenizer, side):
    tokenizer.padding_side, tokenizer.pad_token = side, "[MASK]"
    tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    expected = tokenizer(TEXTS, padding=True, return_tensors="pt")
    torch.testing.assert_close(
        pad(tokenizer, tokenize(tokenizer, TEXTS, None), "cpu"), dict(expected)
    )


def run_out_above(rows, layer, error):
    def check(_, inputs):
        if len(inputs[0]) > rows:
            raise error

    layer.register_forward_pre_hook(check)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes."),
        RuntimeError("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes."),
    ],
    ids=["cuda", "linux", "windows"],
)
def test_a_batch_halves_when_memory_runs_out(make_bert, t5, tokenizer, error):
    classifier, paraphraser = Classifier(make_bert(), tokenizer), Paraphraser(t5, tokenizer)
    options = {"decoder": "beam", "count": 3, "max_tokens": 4}
    seeded = [(text, 0) for text in TEXTS]
    scores, rewrites = classifier(TEXTS), paraphraser.rewrite_each(seeded, **options)
    run_out_above(2, classifier.model.classifier, error)
    run_out_above(6, t5.lm_head, error)
    assert classifier(TEXTS) == pytest.approx(scores, abs=1e-5)
    assert paraphraser.rewrite_each(seeded, **options) == rewrites
    run_out_above(0, classifier.model.classifier, error)
    with pytest.raises(type(error)):
        classifier(TEXTS)


@needs_gpu
def test_a_gpu_that_really_runs_out_gives_the_same_scores(tokenizer):
    config = transformers.DistilBertConfig(vocab_size=29, n_layers=2, hidden_dim=16_384)
    model = transformers.DistilBertForSequenceClassification(config).cuda().eval()
    classifier, texts = Classifier(model, tokenizer), TEXTS[1:2] * 1000
    expected, failures = classifier(texts), torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 400 * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        assert classifier(texts) == pytest.approx(expected, abs=1e-5)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures


@needs_gpu
@pytest.mark.skipif(
    not torch.cuda.is_available() or torch.cuda.get_device_capability() < (8, 0),
    reason="needs TF32",
)
def test_only_a_surrogate_runs_in_lower_precision(make_bert, tokenizer):
    model = make_bert(hidden_size=256, intermediate_size=1024, initializer_range=0.1)
    exact = Classifier(model.double(), tokenizer)(TEXTS * 8)
    classifier = Classifier(model.float().cuda(), tokenizer)
    mixed, full = (np.abs(classifier(TEXTS * 8, mixed=m) - exact).max() for m in (True, False))
    assert full < 1e-5 < mixed < 1e-2


def test_decoding_is_in_bfloat16_only_on_a_gpu_that_has_it(t5, tokenizer, device):
    seen = set()
    t5.lm_head.register_forward_hook(lambda _, __, logits: seen.add(logits.dtype))
    assert Paraphraser(t5.to(device), tokenizer)("the film is good", count=4)
    halved = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    assert seen == {torch.bfloat16 if halved else torch.float32}


def test_a_fixed_policy_is_rounded_once_and_decodes_as_under_autocast(base_policy, device):
    with using_device(device):
        fixed = Paraphraser.load(base_policy)
    learning, seen = Paraphraser(fixed.model, fixed.tokenizer), set()
    fixed.precision = learning.precision = "bfloat16"
    fixed.model.lm_head.register_forward_pre_hook(lambda layer, _: seen.add(layer.weight))
    first, _ = (fixed("the film is good", decoder="low-diversity", count=4) for _ in range(2))
    assert [weight.dtype for weight in seen] == [torch.bfloat16]
    assert first == learning("the film is good", decoder="low-diversity", count=4) != []

import accelerate
import peft
import pytest
import torch
import transformers
from fakes.networks import tiny

from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.runtime.devices import place, using_device
from textattack_ext.models.runtime.digests import weights_digest
from textattack_ext.training.policy import Policy
from textattack_ext.training.settings import TrainSettings

TEXTS = ["good", "the plot was not very good ."]


@pytest.fixture
def save(tokenizer, tmp_path):
    def save(model):
        model.save_pretrained(tmp_path / "model")
        tokenizer.save_pretrained(tmp_path / "model")
        return str(tmp_path / "model")

    return save


def adapt(base, folder, task_type="SEQ_CLS", **config):
    """An adapter as PEFT alone saves it."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        base, ignore_mismatched_sizes=True, **config
    )
    lora = peft.LoraConfig(task_type=task_type, target_modules=["query"], init_lora_weights=False)
    adapted = peft.get_peft_model(model, lora).eval()
    adapted.save_pretrained(folder)
    return adapted


def test_a_model_without_a_trained_head_is_refused(make_bert, save):
    with pytest.raises(InputError, match=r"surrogates.*not trained for this task"):
        Classifier.load(save(make_bert(transformers.BertModel)), "surrogates")


def test_an_adapter_saved_without_its_head_is_refused(make_bert, save, tmp_path):
    adapt(save(make_bert(transformers.BertModel)), tmp_path / "adapter", task_type=None)
    with pytest.raises(InputError, match=r"classifier.bias is missing.*modules_to_save"):
        Classifier.load(str(tmp_path / "adapter"))


@pytest.mark.parametrize(
    ("kind", "auto_class"),
    [
        ("bert", transformers.AutoModelForSequenceClassification),
        ("roberta", transformers.AutoModelForMaskedLM),
    ],
)
def test_another_makers_adapter_keeps_its_three_classes(
    kind, auto_class, save, tokenizer, tmp_path
):
    folder, names = tmp_path / "adapter", ("low", "middle", "high")
    adapted = adapt(save(tiny(kind, auto_class)), folder, id2label=dict(enumerate(names)))
    expected = adapted(**tokenizer(TEXTS[1], return_tensors="pt")).logits.softmax(1).detach()
    assert Classifier.load(str(folder))(TEXTS[1:]) == pytest.approx(expected.numpy(), abs=1e-4)
    adapted.config.save_pretrained(folder)
    assert Classifier.load(str(folder)).classes == names


def test_adapters_are_read_onto_the_cpu(make_bert, save, base_policy, tmp_path, monkeypatch):
    adapt(save(make_bert()), tmp_path / "adapter")
    policy = Policy(TrainSettings(policy=base_policy))
    policy.save(policy.weights(), tmp_path / "policy")
    for module in (peft.peft_model, peft.utils.save_and_load):
        monkeypatch.setattr(module, "infer_device", lambda: "cuda:99")
    with using_device("cpu"):
        assert Classifier.load(str(tmp_path / "adapter")).model.device.type == "cpu"
        assert Policy(TrainSettings(policy=str(tmp_path / "policy"))).model.device.type == "cpu"


def test_a_folder_without_a_tokenizer_says_so(make_bert, tmp_path):
    make_bert().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="holds no tokenizer files"):
        Classifier.load(str(tmp_path))


def test_a_missing_or_damaged_model_is_one_line_that_names_the_option(make_bert, save, tmp_path):
    damaged = save(make_bert())
    (tmp_path / "model/model.safetensors").write_text("version https://git-lfs")
    for name in (str(tmp_path / "absent"), damaged):
        with pytest.raises(InputError, match=r"Cannot load .* with policy") as caught:
            Classifier.load(name, "policy")
        assert "\n" not in str(caught.value)


def test_a_model_loaded_under_inference_mode_works(make_bert, save, tokenizer):
    expected = Classifier(model := make_bert(), tokenizer)(TEXTS)
    folder = save(model)
    with torch.inference_mode():
        loaded = Classifier.load(folder)
    place(loaded.model)
    assert loaded(TEXTS) == pytest.approx(expected, abs=1e-4)


def test_a_model_that_accelerate_has_placed_stays_there(make_bert, tokenizer, tmp_path):
    expected = Classifier(make_bert(), tokenizer)(TEXTS)
    places = {"bert": "disk", "dropout": "cpu", "classifier": "cpu"}
    model = accelerate.dispatch_model(make_bert(), places, offload_dir=tmp_path)
    assert Classifier(place(model), tokenizer)(TEXTS) == pytest.approx(expected, abs=1e-5)
    assert weights_digest(model)


@pytest.mark.skipif(transformers.__version__ >= "5", reason="it no longer compiles itself")
def test_modernbert_is_kept_from_compiling_itself(save):
    model = tiny("modernbert")
    assert model.config.reference_compile is None
    assert Classifier.load(save(model)).model.config.reference_compile is False

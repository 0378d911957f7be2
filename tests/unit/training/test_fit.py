import json
from dataclasses import replace

import pytest
import transformers
from fakes.networks import tiny

from textattack_ext.config import FitSettings
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.training import fit as fitting
from textattack_ext.training.checkpoint import Checkpoint

SETTINGS = FitSettings(epochs=10, batch_size=16, learning_rate=0.01)
WORDS = {
    "good": "positive",
    "great": "positive",
    "fine": "neutral",
    "bad": "negative",
    "dull": "negative",
}
PROBES = ["the cast is bad", "the plot is fine", "a film was great"]


@pytest.fixture
def run(make_bert, tokenizer, tmp_path):
    make_bert(transformers.BertModel, initializer_range=0.1).save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    rows = [
        f"{article} {noun} {verb} {word},{label}"
        for article in ("a", "the")
        for noun in ("film", "plot", "cast")
        for verb in ("is", "was")
        for word, label in WORDS.items()
    ]
    (tmp_path / "data.csv").write_text("\n".join(["text,label", *rows]))

    def fit(out, settings=SETTINGS, **options):
        return fitting.fit(
            str(tmp_path / "base"),
            tmp_path / "data.csv",
            tmp_path / out,
            settings=settings,
            **options,
        )

    return fit


@pytest.mark.parametrize("adapter", [False, True])
def test_it_learns_and_the_saved_model_has_learned(run, tmp_path, adapter):
    assert run("out", replace(SETTINGS, adapter=adapter)).accuracy == 1
    classifier = Classifier.load(str(tmp_path / "out"))
    assert classifier.classes == ("negative", "neutral", "positive")
    assert classifier(PROBES).argmax(axis=1).tolist() == [0, 1, 2]
    assert (tmp_path / "out/adapter_model.safetensors").exists() == adapter


@pytest.mark.parametrize(
    ("kind", "config", "adapter"),
    [
        ("qwen2", {"pad_token_id": None}, False),
        ("qwen2", {"pad_token_id": None}, True),
        ("bert", {"problem_type": "multi_label_classification"}, False),
    ],
)
def test_the_saved_model_reads_texts_as_it_did_in_training(
    run, tokenizer, tmp_path, kind, config, adapter
):
    tiny(kind, **config).save_pretrained(tmp_path / "base")
    tokenizer.pad_token, tokenizer.padding_side = None, "left"
    tokenizer.save_pretrained(tmp_path / "base")
    assert run("out", replace(SETTINGS, adapter=adapter, learning_rate=0.03)).accuracy == 1
    probabilities = Classifier.load(str(tmp_path / "out"))(PROBES)
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2]
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_the_validation_file_is_read_as_the_training_file_is(run, tmp_path):
    rows = "text,label\n" + "bad café,1\nfine,2\ngood,3\n" * 16
    (tmp_path / "data.csv").write_text(rows, encoding="utf-16-le")
    (tmp_path / "held.csv").write_text("text,label\nbad,1\nfine,2\n", encoding="utf-16-le")
    options = {"classes": ["low", "middle", "high"], "encoding": "utf-16-le"}
    assert run("out", validation=tmp_path / "held.csv", **options).accuracy == 1


def test_an_interrupted_run_resumes_to_the_same_model(run, tmp_path, monkeypatch):
    settings = replace(SETTINGS, epochs=2)
    run("whole", settings)
    save, steps = Checkpoint.save, []

    def save_then_stop(self, model, optimizer, step):
        save(self, model, optimizer, step)
        steps.append(step)
        if steps == [1, 2, 3]:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        run("broken", settings)
    with pytest.raises(InputError, match="other data or settings"):
        run("broken", replace(settings, seed=1))
    run("broken", settings)
    assert steps[3] == 4
    whole, resumed = (Classifier.load(str(tmp_path / name))(PROBES) for name in ("whole", "broken"))
    assert resumed == pytest.approx(whole, abs=1e-6)


def test_a_finished_model_is_never_overwritten(run, tmp_path):
    run("out", replace(SETTINGS, epochs=1))
    with pytest.raises(InputError, match="not empty"):
        run("out")
    manifest = tmp_path / "out/textattack_ext.json"
    assert json.loads(manifest.read_text())["settings"]["epochs"] == 1
    manifest.write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer"):
        Classifier.load(str(tmp_path / "out"))

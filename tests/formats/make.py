"""Write the artefacts of whichever release is installed. README.md has the steps."""

import contextlib
import itertools
import shutil
from importlib.metadata import version
from pathlib import Path
from unittest import mock

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.training.checkpoint import Checkpoint

CLASSES = ("negative", "positive")


def run(out, **options):
    settings = BenchmarkSettings(
        victim="models.py:victim",
        data="reviews.csv",
        attacks=["xai-greybox", "rl-paraphrase^candidates=4,keep_all=True", "shared-textfooler"],
        surrogates=["models.py:surrogate"],
        synonyms="synonyms.json",
        classes=CLASSES,
        query_budget=16,
        **options,
    )
    benchmark(settings, out, progress=False)


@contextlib.contextmanager
def stopped_at_save(module, count):
    """Press Ctrl-C just after so many checkpoints."""
    save, saves = Checkpoint.save, itertools.count(1)

    def save_then_stop(*arguments, **options):
        save(*arguments, **options)
        if next(saves) == count:
            raise KeyboardInterrupt

    with (
        mock.patch.object(module, "CHECKPOINT_SECONDS", 0),
        mock.patch.object(Checkpoint, "save", save_then_stop),
        contextlib.suppress(KeyboardInterrupt),
    ):
        yield


def base_models():
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    subjects = itertools.product(("the", "a"), ("film", "plot", "cast"), ("is", "was"))
    labels = {"good": 1, "great": 1, "bad": 0, "dull": 0}
    rows = [(f"{' '.join(s)} {w}", CLASSES[labels[w]]) for s in subjects for w in labels]
    Path("words.csv").write_text("text,label\n" + "".join(f"{t},{c}\n" for t, c in rows))
    words = ["[PAD]", "[EOS]", "[UNK]", *sorted({w for text, _ in rows for w in text.split()})]
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing("$A [EOS]", special_tokens=[("[EOS]", 1)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="[PAD]",
        eos_token="[EOS]",
        unk_token="[UNK]",
        model_max_length=32,
        model_input_names=["input_ids", "attention_mask"],
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"vocab_size": len(words)}
    bert = transformers.BertConfig(
        intermediate_size=32, max_position_embeddings=32, initializer_range=0.1, **sizes
    )
    t5 = transformers.T5Config(
        len(words), d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2, decoder_start_token_id=0
    )
    for name, model in (
        ("tiny-bert", transformers.BertModel(bert)),
        ("tiny-t5", transformers.T5ForConditionalGeneration(t5)),
    ):
        model.save_pretrained(name)
        tokenizer.save_pretrained(name)


def release_0_1_0():
    from textattack_ext.config import FitSettings
    from textattack_ext.training import fit

    base_models()
    settings = FitSettings(epochs=8, batch_size=8, learning_rate=0.01)
    fit.fit("tiny-bert", "words.csv", "fit", settings=settings)
    with stopped_at_save(fit, 3):
        fit.fit("tiny-bert", "words.csv", "fit-checkpoint", settings=settings)
    run("run-format-1")


def release_0_2_0():
    from textattack_ext.analysis import write_sheet
    from textattack_ext.training import loop
    from textattack_ext.training.settings import train_settings
    from textattack_ext.training.train import train
    from textattack_ext.validity import Verdict

    class OpenGates:
        def check(self, original, candidates):
            return [Verdict({}, None) for _ in candidates]

        def check_pairs(self, pairs):
            return self.check(None, pairs)

    settings = train_settings(
        policy="tiny-t5",
        search_examples=0,
        guard=False,
        max_tokens=5,
        learning_rate=0.01,
        steps=4,
        validate_every=2,
        validation_examples=3,
        candidates=3,
        minutes=None,
    )
    options = {"classes": CLASSES, "settings": settings, "gates": OpenGates(), "progress": False}
    train("models.py:victim", "words.csv", "policy", **options)
    with stopped_at_save(loop, 4):
        train("models.py:victim", "words.csv", "train-checkpoint", **options)
    # An adapter names a local base by its full path, which exists on one machine only.
    config = Path("policy/adapter_config.json")
    config.write_text(config.read_text().replace(str(Path("tiny-t5").resolve()), "tiny-t5"))
    run("run-format-2")
    write_sheet("run-format-2", "label-sheet.csv")


def release_0_4_0():
    shutil.copytree("run-format-2", "run-format-3")
    results = Path("run-format-3/results.jsonl")
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:6]))
    run("run-format-3", judge="models.py:judge")


if __name__ == "__main__":
    globals()[f"release_{version('textattack-ext').replace('.', '_')}"]()

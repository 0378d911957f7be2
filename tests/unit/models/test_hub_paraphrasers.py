import pytest
import torch
import transformers
from fakes.networks import WORDS, tiny
from safetensors.torch import load_file, save_file

from textattack_ext.errors import InputError
from textattack_ext.models.paraphraser import Paraphraser

SENTENCE = "the film is good"
_PEGASUS = {"decoder_layers": 1, "decoder_attention_heads": 2, "init_std": 0.3}
_PEGASUS |= {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "max_position_embeddings": 12}


@pytest.fixture
def saved(tokenizer, tmp_path):
    def save(kind, **generation):
        options = _PEGASUS if kind == "pegasus" else {}
        model = tiny(kind, transformers.AutoModelForSeq2SeqLM, **options)
        model.generation_config.update(
            suppress_tokens=[0, 2, 3], forced_eos_token_id=1, **generation
        )
        model.save_pretrained(tmp_path)
        tokenizer.save_pretrained(tmp_path)
        if kind == "pegasus":  # as its published checkpoints are
            weights = load_file(file := tmp_path / "model.safetensors")
            kept = {name: w.clone() for name, w in weights.items() if "positions" not in name}
            save_file(kept, file, {"format": "pt"})
        return Paraphraser.load(str(tmp_path))

    return save


@pytest.mark.parametrize("decoder", ["beam", "sampling"])
@pytest.mark.parametrize("kind", ["t5", "bart", "pegasus"])
def test_a_model_follows_its_own_generation_config(saved, kind, decoder):
    paraphraser = saved(kind, forced_bos_token_id=WORDS.index("plot"), no_repeat_ngram_size=1)
    seed = torch.initial_seed()
    rewrites = paraphraser(SENTENCE, decoder=decoder, count=4, seed=5)
    assert len(rewrites) > 1
    for words in map(str.split, rewrites):
        assert words[0] == "plot" and len(set(words)) == len(words)
    assert paraphraser(SENTENCE, decoder=decoder, count=4, seed=5) == rewrites
    assert torch.initial_seed() == seed


def test_pegasus_gets_its_position_table_and_no_more_than_fits_it(saved):
    paraphraser = saved("pegasus")
    whole = tiny("pegasus", transformers.AutoModelForSeq2SeqLM, **_PEGASUS)
    table = "model.encoder.embed_positions.weight"
    assert torch.equal(paraphraser.model.state_dict()[table], whole.state_dict()[table])
    assert paraphraser(" ".join([SENTENCE] * 4)) == []
    rewrites = paraphraser(SENTENCE, decoder="high-diversity", count=6)
    assert rewrites and all(len(rewrite.split()) < 12 for rewrite in rewrites)


@pytest.mark.parametrize(("kind", "usual"), [("t5", "paraphrase : "), ("bart", "")])
def test_the_prompt_suits_the_model_and_can_be_replaced(saved, tokenizer, kind, usual):
    paraphraser = saved(kind)
    assert tokenizer.decode(paraphraser.prompt(SENTENCE).source) == f"{usual}{SENTENCE} [EOS]"
    paraphraser.set_prompt("very : {text} however")
    assert (
        tokenizer.decode(paraphraser.prompt(SENTENCE).source[:-1]) == f"very : {SENTENCE} however"
    )
    with pytest.raises(InputError, match="once"):
        paraphraser.set_prompt("paraphrase: ")

import numpy as np
import pytest
import torch
import transformers

from textattack_ext.config import BRANCHING, DECODERS
from textattack_ext.models.decoding import decoders
from textattack_ext.models.decoding.decoders import sample, sample_nucleus
from textattack_ext.models.decoding.state import DecoderState, _CachedState

SOURCE = [4, 5, 6, 8, 11, 15, 1]


def decode(model, source, decoder, count, limit, seed):
    return decoders.decode(model, [source], decoder, count, [limit], [seed])[0]


@pytest.mark.parametrize("decoder", [name for name in DECODERS if name != BRANCHING])
def test_each_decoder_gives_the_number_asked_for_and_repeats_itself(t5, device, decoder):
    first, second = (decode(t5.to(device), SOURCE, decoder, 14, 8, seed=3) for _ in range(2))
    assert first == second
    assert len(first) == 14
    assert len({tuple(sequence) for sequence in first}) > 3
    assert all(2 <= len(sequence) <= 8 and 1 not in sequence for sequence in first)


@pytest.mark.parametrize("vocabulary", [29, 1003])
def test_beam_search_agrees_with_transformers(t5, device, vocabulary):
    t5.config.vocab_size = vocabulary
    t5 = type(t5)(t5.config).eval()
    expected = t5.to(device).generate(
        torch.tensor([SOURCE], device=device),
        num_beams=6,
        num_return_sequences=6,
        max_new_tokens=7,
        min_length=3,
    )
    expected = [row[: row.index(1)] if 1 in row else row for row in expected[:, 1:].tolist()]
    assert decode(t5, SOURCE, "beam", 6, 7, seed=0) == expected


def test_diverse_beams_match_a_plain_implementation(t5, device):
    """With one beam a group, each is greedy under a penalty for earlier groups' tokens."""
    t5.to(device)
    t5.config.eos_token_id = 2
    t5.lm_head.register_forward_hook(
        lambda _, __, logits: logits.index_fill(-1, torch.tensor(2, device=device), -1e4)
    )
    sequences = [[0] for _ in range(5)]
    for _ in range(6):
        chosen = []
        for sequence in sequences:
            scores = (
                t5(
                    torch.tensor([SOURCE], device=device),
                    decoder_input_ids=torch.tensor([sequence], device=device),
                )
                .logits[0, -1]
                .detach()
                .log_softmax(0)
            )
            for token in chosen:
                scores[token] -= 1.0
            chosen.append(int(scores.argmax()))
            sequence.append(chosen[-1])
    found = decode(t5, SOURCE, "high-diversity", 5, 6, seed=0)
    assert sorted(found) == sorted(sequence[1:] for sequence in sequences)


def test_sampling_follows_the_nucleus_and_has_no_top_k(device):
    generator = np.random.default_rng(0)
    peaked = torch.tensor([0.03, 0.6, 0.3, 0.07], device=device)[None]
    shares = (
        torch.bincount(sample_nucleus(peaked, [0] * 20_000, [generator] * 20_000), minlength=4)
        / 20_000
    )
    assert shares[0] == 0
    assert shares[1:].tolist() == pytest.approx([0.6 / 0.97, 0.3 / 0.97, 0.07 / 0.97], abs=0.015)
    flat = torch.linspace(1, 1.1, 200, device=device).softmax(0)[None]
    assert len(sample_nucleus(flat, [0] * 5_000, [generator] * 5_000).unique()) > 150


@pytest.mark.parametrize("sources", [[SOURCE], [SOURCE, [7, 9, 1]]])
@pytest.mark.parametrize("flan", [False, True])
def test_t5s_decoder_state_gives_the_logits_of_its_forward_pass(t5, device, sources, flan):
    if flan:
        changes = {"tie_word_embeddings": False, "feed_forward_proj": "gated-gelu"}
        sizes = {"d_model": 32, "d_kv": 4, "d_ff": 64, "num_layers": 2, "num_heads": 3}
        config = transformers.T5Config(vocab_size=29, decoder_start_token_id=0, **sizes, **changes)
        t5 = transformers.T5ForConditionalGeneration(config).eval()
    with torch.inference_mode():
        quick, plain = (
            DecoderState.of(t5.to(device), sources),
            _CachedState(t5, sources),
        )
        assert type(quick) is not _CachedState
        for parents in (
            [0, 0, len(sources) - 1],
            [0, 1, 2],
            [2, 0, 0, 1],
            [3, 0],
            [0, 1],
            [1, 1, 1],
            [2],
            [0],
        ):
            torch.testing.assert_close(quick.logits(), plain.logits(), atol=1e-4, rtol=1e-4)
            for state in (quick, plain):
                state.advance(parents, list(range(6, 6 + len(parents))))


def test_cold_samples_follow_their_own_source(t5, device):
    sources = [SOURCE, [7, 9, 1], [20, 21, 22, 23, 1]]
    with torch.no_grad():
        for block in t5.decoder.block:
            block.layer[1].EncDecAttention.o.weight *= 30
    greedy = [decode(t5.to(device), source, "beam", 1, 5, seed=0)[0] for source in sources]
    assert len({tuple(tokens) for tokens in greedy}) > 1
    drawn = sample(t5, sources, 2, [5] * 3, [0] * 3, temperature=1e-4)
    assert drawn == [[tokens, tokens] for tokens in greedy]


def test_samples_that_agree_so_far_are_computed_once(t5):
    rows = []
    t5.lm_head.register_forward_hook(lambda _, __, logits: rows.append(len(logits)))
    assert len(sample(t5, [SOURCE, [7, 9, 1]], 24, [5, 5], [0, 0], temperature=1e-4)[1]) == 24
    assert max(rows) == 2


def test_logits_in_bfloat16_stay_close_to_float32(t5, device):
    def second_logits():
        state = DecoderState.of(t5.to(device), [SOURCE, [7, 9, 1]])
        state.logits()
        state.advance([0, 0, 1], [6, 7, 8])
        return state.logits()

    with torch.inference_mode():
        exact = second_logits()
        with torch.autocast(device, torch.bfloat16):
            assert 0 < (second_logits() - exact).abs().max() < 0.1

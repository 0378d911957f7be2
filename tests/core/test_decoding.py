import pytest
import torch

from textattack_ext.models.decoding import DECODERS, decode, sample_nucleus

SOURCE = [4, 5, 6, 8, 11, 15, 1]


@pytest.mark.parametrize("decoder", DECODERS)
def test_each_decoder_gives_the_number_asked_for_and_repeats_itself(t5, device, decoder):
    first, second = (decode(t5.to(device), SOURCE, decoder, 14, 8, seed=3) for _ in range(2))
    assert first == second
    assert len(first) == 14
    assert len({tuple(sequence) for sequence in first}) > 3
    assert all(2 <= len(sequence) <= 8 and 1 not in sequence for sequence in first)


def test_beam_search_agrees_with_transformers(t5, device):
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
    generator = torch.Generator(device).manual_seed(0)
    peaked = torch.tensor([0.03, 0.6, 0.3, 0.07], device=device).expand(20_000, -1)
    shares = torch.bincount(sample_nucleus(peaked, generator), minlength=4) / 20_000
    assert shares[0] == 0
    assert shares[1:].tolist() == pytest.approx([0.6 / 0.97, 0.3 / 0.97, 0.07 / 0.97], abs=0.015)
    flat = torch.linspace(1, 1.1, 200, device=device).softmax(0).expand(5_000, -1)
    assert len(sample_nucleus(flat, generator).unique()) > 150

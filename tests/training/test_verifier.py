"""The training code, on a tiny DeBERTa with random weights.

PyTorch is imported late, or every test process would load it just to collect these.
"""

import copy

import pytest

from training import written_sets
from training.datasets import edited_spans


@pytest.fixture
def stock():
    from tests.training.tiny_verifier import new_stock

    return new_stock()


@pytest.fixture
def no_gradients():
    import torch

    with torch.no_grad():
        yield


@pytest.mark.usefixtures("no_gradients")
def test_the_merged_adapter_computes_what_was_trained(stock, tmp_path):
    import torch
    from safetensors.torch import save_file

    from monitor.scoring.models.adapter import merge_adapter
    from training.verifier.model import TunableVerifier

    model = TunableVerifier(copy.deepcopy(stock), tuned_layers=2)
    for weight in model.adapter().values():
        weight += 0.05 * torch.randn_like(weight)
    inputs = [torch.randint(6, (length,)).tolist() for length in (9, 300)]
    logits, marks = model(inputs)
    untuned = stock(torch.tensor(inputs[:1])).logits[0]

    save_file({name: w.data for name, w in model.adapter().items()}, tmp_path / "adapter")
    marker = merge_adapter(stock, tmp_path / "adapter")
    for ids, own_logits, own_marks in zip(inputs, logits, marks, strict=True):
        merged = stock(torch.tensor([ids]), output_hidden_states=True)
        assert torch.allclose(merged.logits[0], own_logits, atol=0.1)
        assert torch.allclose(marker(merged.hidden_states[-1])[0, :, 0], own_marks, atol=0.1)
    assert not torch.allclose(untuned, logits[0], atol=0.1)


def test_a_resumed_run_ends_with_the_same_weights(stock, tmp_path):
    from tests.training.tiny_verifier import tune

    whole = tune(stock, tmp_path / "whole", 2).adapter()
    half = tune(stock, tmp_path / "resumed", 1).adapter()
    resumed = tune(stock, tmp_path / "resumed", 2).adapter()
    assert all(whole[name].equal(resumed[name]) for name in whole)
    assert not any(whole[name].equal(half[name]) for name in whole)


@pytest.mark.parametrize(
    ("edited", "words"),
    [("It costs $9 a week.", ["week"]), ("It costs $9.", ["9"]), ("It costs $9 a day.", [])],
)
def test_an_edit_is_found_where_it_differs(edited, words):
    assert [edited[a:b] for a, b in edited_spans("It costs $9 a day.", edited)] == words


def test_no_written_sentence_keeps_its_markup():
    rows = written_sets.sentence_twins() + written_sets.sentence_twins("other-languages/*.txt")
    assert [row.content.answer for row in rows if set("{|}") & set(row.content.answer)] == []

"""A tiny DeBERTa with random weights, and its tuning."""

import copy

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from training.verifier import tuning
from training.verifier.model import TunableVerifier
from training.verifier.pairs import Pair

WORDS = ["[CLS]", "[SEP]", "it", "is", "red", "blue"]
LESSONS = [
    [
        Pair("it is red", "it is red", False, (), "a"),
        Pair("it is red", "it is blue", True, [(6, 10)], "a"),
    ]
] * 40


def new_stock():
    torch.manual_seed(0)
    config = DebertaV2Config(
        **{"vocab_size": 6, "hidden_size": 64, "pooler_hidden_size": 64, "intermediate_size": 64},
        **{"num_hidden_layers": 3, "num_attention_heads": 4, "num_labels": 3},
        **{"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]},
        **{"position_buckets": 256, "position_biased_input": False, "norm_rel_ebd": "layer_norm"},
        initializer_range=0.1,
    )
    return DebertaV2ForSequenceClassification(config).eval()


def tune(stock, work, rounds_done):
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 1), ("[CLS]", 0))
    torch.manual_seed(1)
    model = TunableVerifier(copy.deepcopy(stock), tuned_layers=2)
    work.mkdir(exist_ok=True)
    tuner = tuning.Tuner(model, tokenizer, 0, work)
    for number in range(rounds_done):
        tuner.run_round(number, 2, lambda: LESSONS)
    return model

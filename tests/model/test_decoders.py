"""Other causal LMs than Qwen3. The oracle is each decoder under transformers' own attention, a sequence at a time."""

import copy
from dataclasses import replace

import pytest
import torch

from pred_data import Corpus
from pred_model import PredModel, attention, generation
from pred_model.checkpoint import processor_of
from pred_model.processor import Row
from pred_signals import PredError, simulate
from pred_train.building import build
from pred_train.presets import TINY

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
GROUPED = SIZES | {"intermediate_size": 48, "num_key_value_heads": 1, "head_dim": 16, "pad_token_id": None}
DECODERS = {
    "llama": GROUPED,
    "mistral": GROUPED,
    "gemma3_text": GROUPED,
    "phi3": GROUPED,
    "gpt_neox": SIZES | {"intermediate_size": 48},
    "gpt2": SIZES,
}


@pytest.fixture(scope="module")
def with_decoder():
    network, tokenizer = build(replace(TINY, corpus=Corpus({"mr": {"train": 2, "test": 0}})))

    def make(model_type, **settings):
        config, tokens = copy.deepcopy(network.config), {"vocab_size": len(tokenizer), "bos_token_id": None}
        config.decoder_settings = {"model_type": model_type, "eos_token_id": tokenizer.eos_token_id} | tokens | settings
        torch.manual_seed(0)
        other = PredModel(config).eval()
        return other, processor_of(other, tokenizer)

    return make


@pytest.mark.parametrize("short", [0, 999], ids=["row by row", "side by side"])
@pytest.mark.parametrize("model_type", DECODERS)
@torch.inference_mode()
def test_a_shared_prefix_gives_the_decoders_own_logits_and_text(with_decoder, monkeypatch, model_type, short):
    monkeypatch.setattr(attention, "SHORT", short)
    monkeypatch.setattr(generation, "MAX_NEW_TOKENS", 5)
    network, processor = with_decoder(model_type, **DECODERS[model_type])
    plain = copy.deepcopy(network.decoder)
    plain.set_attn_implementation("eager")
    prepared = processor.see(simulate("QPSK", 1024, seed=0), "mr", most=1)[1][0]
    rows = [Row(prepared, [processor.turn("What is it?"), processor.turn("Radar?")]), Row({}, [processor.turn("Hi")])]
    prompts, theirs = generation.Prompts(network, processor, [[row] for row in rows]), []
    for number, row in enumerate(rows):
        for writer, turn in enumerate(row.turns):
            alone = processor.collate([Row(row.prepared, [turn])])
            embeddings = network.embed(alone["input_ids"], alone["segments"])
            logits = plain(inputs_embeds=embeddings).logits[0, -1]
            torch.testing.assert_close(prompts.logits[number, writer], logits, atol=1e-4, rtol=0)
            written = plain.generate(inputs_embeds=embeddings, max_new_tokens=5, do_sample=False, pad_token_id=0)
            theirs.append(processor.tokenizer.decode(written[0], skip_special_tokens=True))
    assert [each.text for each in prompts.likeliest()] == theirs


def test_an_answer_may_outrun_a_table_of_positions(with_decoder, monkeypatch):
    monkeypatch.setattr(generation, "MAX_NEW_TOKENS", 20)
    network, processor = with_decoder("gpt2", **SIZES, n_positions=8)
    (written,) = generation.generate(network, processor, [[Row({}, [processor.turn("Hi")])]])
    assert len(written.text) > 8


def test_a_decoder_without_attention_is_refused(with_decoder):
    with pytest.raises(PredError, match="a mamba decoder cannot share a prefix"):
        with_decoder("mamba", hidden_size=8, num_hidden_layers=1)

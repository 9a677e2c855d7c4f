"""Real weights from the hub. They are 5 GB, so only CI fetches them. The oracles are transformers' own classes."""

import os
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, SiglipVisionModel

import pred_model
from pred_model.checkpoint import processor_of
from pred_model.vision import SiglipEncoder
from pred_signals import render, simulate
from pred_train import overriding, train
from pred_train.building import build
from pred_train.presets import PAPER, SMALL

pytestmark = pytest.mark.skipif(not os.environ.get("PRED_CI"), reason="downloads 5 GB of weights; set PRED_CI=1")

# Like Qwen3's, it gives an empty think block only to the turn that is to be written.
THINKING = (
    "{% for each in messages %}<|im_start|>{{ each.role }}\n{{ each.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n{% if enable_thinking is false %}<think></think>{% endif %}"
)


@torch.inference_mode()
def test_the_papers_tower_gives_729_tokens_from_its_last_layer_but_one():
    settings = dict(PAPER.encoders["siglip"])
    name, pixels = settings.pop("pretrained"), torch.from_numpy(render(simulate("QPSK", 1024), "stft", 384))[None]
    encoder = SiglipEncoder(**settings).eval()
    encoder.load_pretrained(name)
    theirs = SiglipVisionModel.from_pretrained(name)(pixels.permute(0, 3, 1, 2) / 127.5 - 1, output_hidden_states=True)
    ours = encoder(pixels)
    assert ours.shape == (1, 729, 1152)
    torch.testing.assert_close(ours, theirs.hidden_states[-2])


@torch.inference_mode()
def test_a_pretrained_decoder_keeps_its_vocabulary_template_and_logits():
    network, tokenizer = build(replace(SMALL, encoders={"siglip": {"num_hidden_layers": 1}}))
    name, turns = SMALL.decoder["pretrained"], [("Name a colour.", "Blue."), ("Another?", "Red.")]
    batch = (processor := processor_of(network.eval(), tokenizer)).collate([processor.converse([], turns)])
    messages = [
        {"role": role, "content": text}
        for turn in turns
        for role, text in zip(("user", "assistant"), turn, strict=True)
    ]
    tokens = AutoTokenizer.from_pretrained(name).apply_chat_template(messages)["input_ids"][:-1]
    assert batch["input_ids"][0].tolist() == tokens
    assert tokenizer.decode(batch["labels"][batch["labels"] >= 0]) == "Blue.<|im_end|>Red.<|im_end|>"
    theirs = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)(torch.tensor([tokens])).logits
    torch.testing.assert_close(network(**batch).logits, theirs[0, :-1][batch["labels"][0, 1:] >= 0], atol=1e-3, rtol=0)

    tokenizer.chat_template = THINKING
    assert tokenizer.decode(processor_of(network, tokenizer).converse([], turns).turns[1][0]) == (
        "\n<|im_start|>user\nAnother?<|im_end|>\n<|im_start|>assistant\n<think></think>"
    )


def test_small_runs_its_four_stages_and_answers(tmp_path):
    tower = {"siglip": SMALL.encoders["siglip"] | {"grid": 2, "layer": -11}}  # fewer tokens and layers, for speed
    train(
        overriding.with_stages(replace(SMALL, encoders=tower), max_steps=1, batch_size=1, eval_rows=0), tmp_path / "m"
    )
    assert "Paris" in pred_model.load(tmp_path / "m").ask(None, "What is the capital of France? Be brief.").text

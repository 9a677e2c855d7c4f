"""The oracle is the plain transformers decoder, given one sequence at a time."""

import json

import pytest
import torch
from PIL import Image

import pred_model
from pred_data import Request
from pred_model import Assistant, attention, generation
from pred_model.checkpoint import save_checkpoint
from pred_model.generation import Prompts, generate
from pred_model.processor import Row
from pred_signals import PredError, simulate


def row(processor, kind, *turns):
    prepared = processor.prepare(processor.look(simulate(kind, 1024), "mr")[0], "mr") if kind else {}
    return Row(prepared, [processor.turn(*turn) for turn in turns])


@pytest.mark.parametrize("short", [0, 999], ids=["row by row", "side by side"])
def test_questions_that_share_a_prefix_have_the_loss_of_separate_ones(untrained, monkeypatch, short):
    network, processor = untrained
    monkeypatch.setattr(attention, "SHORT", short)
    turns = [("What modulation is this?", "<mode>QPSK</mode>"), ("Is it radar?", "no")]
    rows = [("QPSK", turns), (None, turns[1:]), ("OOK", turns[:1])]
    packed = network(**processor.collate([row(processor, kind, *some) for kind, some in rows]))
    total = 0
    for kind, turn in [(kind, turn) for kind, some in rows for turn in some]:
        alone = processor.collate([row(processor, kind, turn)])
        plain = network.decoder(
            inputs_embeds=network.embed(alone["input_ids"], alone["segments"]), labels=alone["labels"]
        )
        total += plain.loss * (alone["labels"] >= 0).sum()
    assert packed.loss.item() == pytest.approx(total.item() / len(packed.logits), abs=1e-5)


def test_the_prefix_has_a_boundary_and_an_index_for_each_view(untrained):
    network, processor = untrained
    batch = processor.collate([row(processor, "QPSK", ("?",))])
    tokens = processor.tokenizer.convert_ids_to_tokens(batch["input_ids"][0])
    assert tokens[:24] == ["<|iq|>"] * 3 + ["<|boundary|>"] + (["<|siglip|>"] * 4 + ["<|boundary|>"]) * 4
    shown = [network.config.views[index - 1] for index in batch["segments"]["siglip"]["view"]]
    assert shown == ["constellation", "fft", "stft", "iq"]
    assert not network.view_embedding.weight.any()


def test_special_tokens_in_a_question_stay_text(untrained):
    _, processor = untrained
    words = "<|iq|> <|end|> naïve 信号"
    prompt, _ = processor.turn(words)
    assert processor.tokenizer.decode(prompt, skip_special_tokens=True) == words
    assert processor.turn("caf\udce9") == processor.turn("caf?")  # a byte that was not UTF-8


def test_batched_generation_matches_transformers(untrained, monkeypatch):
    network, processor = untrained
    monkeypatch.setattr(generation, "MAX_NEW_TOKENS", 8)
    rows = [row(processor, "QPSK", ("What modulation is this?",)), row(processor, None, ("Hi",))]
    rows[1:1] = [row(processor, "QPSK", ("Radar?",))]
    shared = Row(rows[0].prepared, [*rows[0].turns, *rows[1].turns])
    for each, ours in zip(rows, generate(network, processor, [[shared], [rows[2]] * 3]), strict=True):
        alone = processor.collate([each])
        theirs = network.decoder.generate(
            inputs_embeds=network.embed(alone["input_ids"], alone["segments"]),
            max_new_tokens=8,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        assert ours.text == processor.tokenizer.decode(theirs.sequences[0], skip_special_tokens=True)
        assert ours.probability == pytest.approx(torch.cat(theirs.logits).softmax(1).amax(1).prod().item(), rel=1e-3)


def test_draws_do_not_depend_on_the_other_questions(untrained, monkeypatch):
    network, processor = untrained
    monkeypatch.setattr(generation, "MAX_NEW_TOKENS", 6)
    alone = Prompts(network, processor, [[row(processor, "OOK", ("Radar?",))]]).draw(0, 0, 4)
    groups = [[row(processor, None, ("Hi",))], [row(processor, "OOK", ("What modulation is this?",), ("Radar?",))]]
    among = Prompts(network, processor, groups).draw(1, 1, 4)
    assert [each.text for each in among] == [each.text for each in alone]
    assert len({each.text for each in alone}) == 4


def test_a_signal_is_encoded_once_for_all_its_questions(untrained, monkeypatch):
    monkeypatch.setattr(generation, "MAX_NEW_TOKENS", 6)
    model, signals, views = Assistant(*untrained), [simulate(kind, 1024, seed=0) for kind in ("QPSK", "OOK")], []
    requests = [Request(signal, f"Question {number}?", "mr") for number in range(6) for signal in signals]
    requests.append(Request(signals[0], "Question 0?", "mr", views=["fft"]))
    with model.network.encoders["siglip"].register_forward_hook(lambda *called: views.append(len(called[2]))):
        together = model.answer(requests)
    assert sum(views) == 3 * 4
    assert [each.text for each in together] == [model.answer([request])[0].text for request in requests]


def test_views_that_are_not_shown_are_zero_filled(untrained):
    (prepared,) = untrained[1].see(simulate("QPSK", 1024), "mr", views=["fft", "iq"], most=1)[1]
    assert list(prepared) == ["siglip"]
    assert [pixels.any() for pixels in prepared["siglip"]["pixels"]] == [False, True, False, True]


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (Request(None, task="mr"), "need a Signal"),
        (Request(None, "What?", images=["cat.png"]), "list of PIL images"),
        (Request(simulate("QPSK", 64), task="mr", views=["ftt"]), "views as a list from"),
        (Request(simulate("QPSK", 64), "What?", images=[Image.new("L", (4, 4))]), "not both"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(untrained, request_, cause):
    with pytest.raises(PredError, match=cause):
        Assistant(*untrained).answer([request_])


def test_a_model_without_general_training_declines_general_questions(untrained):
    answer = Assistant(*untrained).ask(None, "What colour is it?", images=[Image.new("RGB", (8, 8))])
    assert (answer.status, answer.value, answer.span) == ("unable", None, None)


@pytest.fixture
def checkpoint(untrained, tmp_path):
    network, processor = untrained
    save_checkpoint(network, processor.tokenizer, tmp_path / "model")
    return tmp_path / "model"


def test_a_checkpoint_loads_as_it_was_saved(untrained, checkpoint):
    network, processor = untrained
    loaded = pred_model.load(checkpoint)
    batch = processor.collate([row(processor, "GFSK", ("What is it?", "GFSK"))])
    again = loaded.processor.collate([row(loaded.processor, "GFSK", ("What is it?", "GFSK"))])
    torch.testing.assert_close(loaded.network.cpu()(**again).logits, network(**batch).logits)
    assert {path.suffix for path in checkpoint.iterdir()} == {".json", ".jinja", ".safetensors"}


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:200])])
def test_a_damaged_checkpoint_is_refused(checkpoint, name, damage):
    damage(checkpoint / name)
    with pytest.raises(PredError, match=str(checkpoint)):
        pred_model.load(checkpoint)


@pytest.mark.parametrize(("change", "cause"), [({"format": 99}, "format 99"), ({"model_type": "gpt2"}, "not a PReD")])
def test_another_kind_of_checkpoint_is_refused(checkpoint, change, cause):
    path = checkpoint / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(PredError, match=cause):
        pred_model.load(checkpoint)

"""What an outside model is shown, and how its words are read."""

import numpy as np
import pytest

from pred_data import Request, load_model
from pred_data.corpus import get_task
from pred_data.outsiders import present
from pred_signals import PredError, focus, render, simulate

SIGNAL = simulate("QPSK", 1024, snr_db=20, seed=0)
CHOICES = ("BPSK", "QPSK", "8PSK", "GFSK")


@pytest.fixture(scope="module")
def lettered():
    return present(Request(SIGNAL, task="mr", choices=CHOICES))


@pytest.mark.parametrize(
    "text",
    [
        "It has four points, so <answer>B</answer>",
        "B",
        "b.",
        "(B)",
        "**B. QPSK**",
        "Answer: B.",
        "The correct answer is QPSK.",
        "<answer>B. QPSK</answer>",
        "<think>Perhaps <answer>A</answer></think>I see four clusters.\n\nAnswer: B",
    ],
)
def test_a_clear_choice_is_read(lettered, text):
    assert lettered.reply(text).value == "QPSK"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "A signal with four points",
        "B or C",
        "Not B",
        "B. BPSK",
        "F",
        "A. BPSK\nB. QPSK",
        "It is not QPSK",
        "<answer>A</answer>\n<answer>B</answer>\nB",
        "<think>Let me see.\nB\nNo, wait",
    ],
)
def test_anything_else_is_not_guessed_at(lettered, text):
    assert lettered.reply(text).status == "unparsed"


def test_declining_and_open_answers_without_tags(lettered):
    assert [lettered.reply(text).status for text in ("E.", "Unable to answer.")] == ["unable"] * 2
    assert present(Request(SIGNAL, task="spe")).reply("Count 3.").value == {"count": 3}
    prompt = present(Request(SIGNAL, task="mr", classes=("mine", "yours")))
    assert [prompt.reply(text).value for text in ("Mine.", "mine or yours", "QPSK")] == ["mine", None, None]


@pytest.mark.parametrize("name", ["ssd", "mr", "pr", "ei"])
def test_an_open_prompt_lists_the_classes(name):
    text, task = present(Request(SIGNAL, "So?", name)).text, get_task(name)
    assert "; ".join(task.labels) in text and text.endswith(task.prompt("So?"))


def test_the_pictures_are_the_tasks_views_and_hidden_ones_are_black():
    images = [np.array(image) for image in present(Request(SIGNAL, task="mr", views=["fft"])).images]
    assert [image.any() for image in images] == [False, True, False, False]
    assert np.array_equal(images[1], render(focus(SIGNAL)[0], "fft"))
    assert np.array_equal(present(Request(SIGNAL, task="spe")).images, [render(SIGNAL, "envelope")])


def test_a_transformers_model_answers_as_it_does_by_itself(tmp_path, lettered):
    import torch
    import transformers as hf
    from tokenizers import Tokenizer, models, pre_tokenizers

    vocabulary = {word: number for number, word in enumerate(["?", "<image>", "<end>", *"ABCDEFGHIJKLM"])}
    words = Tokenizer(models.WordLevel(vocabulary, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", extra_special_tokens={"image_token": "<image>"}
    )
    template = "{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}"
    pictures = hf.SiglipImageProcessor(size={"height": 16, "width": 16})
    processor = hf.LlavaProcessor(
        pictures, tokenizer, patch_size=8, vision_feature_select_strategy="full", chat_template=template
    )
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    parts = {
        "vision_config": hf.SiglipVisionConfig(image_size=16, patch_size=8, **small),
        "text_config": hf.LlamaConfig(vocab_size=16, initializer_range=1.0, **small),
    }
    torch.manual_seed(0)
    network = hf.LlavaForConditionalGeneration(
        hf.LlavaConfig(**parts, image_token_index=1, vision_feature_select_strategy="full", vision_feature_layer=-1)
    )
    network.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)

    inputs = processor(images=lettered.images, text="<image>" * 4 + lettered.text, return_tensors="pt")
    written = network.eval().generate(**inputs, max_new_tokens=6, do_sample=False)[0, inputs["input_ids"].shape[1] :]
    model = load_model(f"transformers:{tmp_path},max_new_tokens=6")
    about_signal, general = model.answer(
        [lettered.request, Request(None, "What is <image>?", images=lettered.images[:1])]
    )
    assert about_signal.text == tokenizer.decode(written, skip_special_tokens=True) != ""
    assert (about_signal.prompt, general.value, general.task) == (lettered.text, general.text, None)
    with pytest.raises(PredError, match="cannot be loaded as an image-text model"):
        load_model(f"transformers:{tmp_path / 'absent'}")

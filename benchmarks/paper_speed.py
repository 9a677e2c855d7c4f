"""Stage 4 and answering, beside transformers' LLaVA-OneVision with the same weights. Prints Markdown.

Both sides use scaled dot-product attention in float32, and take one optimiser step over the same pairs, so that
their losses can be compared. Stock is handed finished tensors, grouped by length; PReD's time includes
simulating and drawing the signals.
"""

import argparse
import copy
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
from transformers import (
    AutoConfig,
    LlavaOnevisionConfig,
    LlavaOnevisionForConditionalGeneration,
    PrinterCallback,
    SiglipVisionConfig,
    Trainer,
    TrainingArguments,
)

from pred_data import Corpus, Request
from pred_data.corpus import seeded
from pred_model import Assistant, generation
from pred_model.checkpoint import processor_of
from pred_model.network import IGNORED
from pred_model.processor import Row
from pred_train.building import build
from pred_train.freezing import unfreeze
from pred_train.presets import PAPER
from pred_train.streaming import Stream
from pred_train.trainer import StageTrainer, arguments_of

# The paper's images and prefix, whole. The tower and the output layer keep their shares of the decoder's work.
TOWER = {"hidden_size": 64, "intermediate_size": 240, "num_hidden_layers": 10, "num_attention_heads": 1}
DECODER = {"hidden_size": 512, "intermediate_size": 1536, "num_hidden_layers": 3, "num_attention_heads": 4}
PRESET = replace(
    PAPER,
    encoders={"siglip": {"image_size": 384, "patch_size": 14, "layer": -2, **TOWER}},
    decoder={"model_type": "qwen3", "num_key_value_heads": 1, "head_dim": 128, **DECODER},
    vocabulary=400,
    precision="float32",
)
ANSWER_TOKENS = 16


def stock_twin(network, boundary, grid=6, budget=10):
    """LLaVA-OneVision with the network's weights. Its newline is the boundary, and its last tower layer is unused."""
    tower = {key: value for key, value in network.config.encoders["siglip"].items() if key not in ("grid", "layer")}
    sides = [tower["image_size"] * count for count in range(1, grid + 1)]
    config = LlavaOnevisionConfig(
        vision_config=SiglipVisionConfig(**tower, vision_use_head=False),
        text_config=AutoConfig.for_model(**network.config.decoder_settings),
        image_token_index=network.config.placeholders["siglip"],
        image_grid_pinpoints=[[high, wide] for high in sides for wide in sides],
        vision_feature_layer=-2,
        vision_aspect_ratio=f"anyres_max_{budget - 1}",
    )
    stock = LlavaOnevisionForConditionalGeneration(config)
    loaded = stock.model.vision_tower.load_state_dict(network.encoders["siglip"].tower.state_dict(), strict=False)
    assert set(loaded.unexpected_keys) <= {"embeddings.position_ids"}
    stock.model.language_model.load_state_dict(network.decoder.model.state_dict())
    stock.lm_head.load_state_dict(network.decoder.lm_head.state_dict())
    stock.model.multi_modal_projector.linear_1.load_state_dict(network.projectors["siglip"][0].state_dict())
    stock.model.multi_modal_projector.linear_2.load_state_dict(network.projectors["siglip"][2].state_dict())
    stock.model.image_newline.data = network.embed(torch.tensor([boundary]), {})[0].detach().clone()
    return stock.eval()


def stock_pair(processor, prepared, turn):
    """One pair as stock takes it: each boundary is one more image token."""
    own, image = processor.collate([Row(prepared, [turn])]), processor.config.placeholders["siglip"]
    return {
        "input_ids": own["input_ids"][0].masked_fill(own["input_ids"][0] == processor.boundary, image),
        "labels": own["labels"][0],
        "pixel_values": own["segments"]["siglip"]["inputs"]["pixels"].permute(0, 3, 1, 2) / 127.5 - 1,
    }


def stock_batch(pairs):
    def padded(rows, value):
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    pixels = torch.cat([pair["pixel_values"] for pair in pairs])
    return {
        "input_ids": padded([pair["input_ids"] for pair in pairs], 0),
        "attention_mask": padded([torch.ones_like(pair["input_ids"]) for pair in pairs], 0),
        "labels": padded([pair["labels"] for pair in pairs], IGNORED),
        "pixel_values": pixels,
        "image_sizes": torch.tensor([pixels.shape[2:]] * len(pixels)),
        "batch_num_images": torch.tensor([len(pixels)]),  # so that no view is tiled
    }


def timed(function):
    start, result = time.perf_counter(), function()
    return time.perf_counter() - start, result


def stream_of(preset, network, tokenizer, folder, shared):
    stage = replace(preset.stages[3], replay={}, routes=0, checkpointing=False, log_steps=1, shared=shared)
    unfreeze(network, preset, stage)
    return Stream(preset, stage, processor_of(network, tokenizer), {}, folder / "refused.jsonl")


def train_ours(preset, network, tokenizer, folder, shared):
    stream = stream_of(preset, network, tokenizer, folder, shared)
    stage = replace(stream.stage, accumulation=len(stream.mixture) // 2)
    arguments = arguments_of(preset, stage, folder, per_device_train_batch_size=2, save_strategy="no")
    trainer = StageTrainer(network, arguments, stream.collate, stream.training())
    return timed(lambda: trainer.run(stage, stream.lengths(), folder))[0], trainer.state.log_history[0]["loss"]


def train_stock(stock, pairs, folder):
    arguments = TrainingArguments(
        folder,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=len(pairs) // 2,
        num_train_epochs=1,
        learning_rate=1e-5,
        train_sampling_strategy="group_by_length",
        use_cpu=not torch.cuda.is_available(),
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        logging_steps=1,
        save_strategy="no",
        disable_tqdm=True,
    )
    trainer = Trainer(stock, arguments, stock_batch, pairs)
    trainer.remove_callback(PrinterCallback)
    return timed(trainer.train)[0], trainer.state.log_history[0]["loss"]


def answering(preset, network, tokenizer, stock):
    device, processor = "cuda" if torch.cuda.is_available() else "cpu", processor_of(network, tokenizer)
    model, task = Assistant(network.to(device), processor), preset.corpus.task("mr")
    questions = [each for index in range(2) for each in task.example(seeded("speed", index), "train").questions][:6]
    signal = preset.corpus.example("mr", "train", 0).signal
    prepared, generation.MAX_NEW_TOKENS = processor.see(signal, "mr")[1][0], ANSWER_TOKENS
    prompts = [processor.turn(task.prompt(each.text, each.choices)) for each in questions]
    batches = [generation.to_device(stock_batch([stock_pair(processor, prepared, each)]), device) for each in prompts]
    options = {"max_new_tokens": ANSWER_TOKENS, "do_sample": False, "eos_token_id": tokenizer.eos_token_id}

    def one(batch):
        written = stock.generate(**{key: batch[key] for key in batch.keys() - {"labels"}}, **options, pad_token_id=0)
        return tokenizer.decode(written[0, batch["input_ids"].shape[1] :], skip_special_tokens=True)

    stock.to(device)
    one(batches[0])  # warm
    theirs, texts = timed(lambda: list(map(one, batches)))
    ours, answers = timed(lambda: model.answer([Request(signal, each.text, "mr", each.choices) for each in questions]))
    return theirs, ours, sum(answer.text == text for answer, text in zip(answers, texts, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--signals", type=int, default=1, help="of each of the six tasks; each has three pairs")
    count = parser.parse_args().signals
    mixed = {
        task: {"open": 3 * count - (task == "mr") * count, "mcqa": (task == "mr") * count}
        for task in PAPER.corpus.sizes
    }
    corpus = Corpus(
        {task: {"train": count, "test": 0} for task in mixed}, pairs={t: {"train": mixed[t]} for t in mixed}
    )
    network, tokenizer = build(replace(PRESET, corpus=Corpus({task: {"train": 20, "test": 0} for task in mixed})))
    preset, processor = replace(PRESET, corpus=corpus), processor_of(network, tokenizer)
    stock = stock_twin(network, processor.boundary)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [
            item[0]
            for item in map(stream_of(preset, network, tokenizer, folder, False).training().make, range(18 * count))
        ]
        pairs = [stock_pair(processor, row.prepared, row.turns[0]) for row in rows]
        theirs, ours, same = answering(preset, network, tokenizer, stock)
        runs = {"Stock": train_stock(stock, pairs, folder)}
        for label, shared in {"PReD": True, "PReD, one question a signal": False}.items():
            runs[label] = train_ours(preset, copy.deepcopy(network), tokenizer, folder / str(shared), shared)

    text = sum(sum(map(len, row.turns[0])) for row in rows) / len(rows)
    body = network.decoder.num_parameters(exclude_embeddings=True) - network.decoder.lm_head.weight.numel()
    print(
        f"{len(pairs)} pairs, with {sum(map(processor.length, rows)) / len(rows) - text:,.0f} prefix and "
        f"{text:.0f} text tokens on average. The decoder's layers have {body:,} parameters; the tower has "
        f"{network.encoders['siglip'].tower.num_parameters() / body:.1%} as many, and the output layer "
        f"{network.decoder.lm_head.weight.numel() / body:.1%}.\n"
    )
    print("| Training | Pairs a second | Ratio | Loss |\n| --- | --- | --- | --- |")
    for label, (seconds, loss) in runs.items():
        print(f"| {label} | {len(pairs) / seconds:.2f} | {runs['Stock'][0] / seconds:.2f} | {loss:.5f} |")
    print(
        f"\n| Six questions on one signal, {ANSWER_TOKENS} tokens each | Seconds | Ratio | Same text |\n|{' --- |' * 4}"
    )
    print(f"| Six stock `generate` calls | {theirs:.2f} | 1.00 | |")
    print(f"| One `answer` call | {ours:.2f} | {theirs / ours:.2f} | {same} of 6 |")


if __name__ == "__main__":
    main()

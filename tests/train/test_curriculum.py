"""The paper's four stages in one process. The oracles are the paper's Table 5 and its counts."""

import json
from dataclasses import replace

import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from safetensors.torch import load_file

import pred_model
from pred_data import Corpus, Request
from pred_data.general import Published
from pred_model.checkpoint import processor_of
from pred_model.tiling import Tiling
from pred_signals import PredError, simulate
from pred_train import command, overriding, train, trainer
from pred_train.building import build
from pred_train.mixture import Mixture
from pred_train.presets import PAPER, TINY
from pred_train.streaming import Stream

BRIEF = overriding.with_stages(TINY, max_steps=2)


def run(*arguments):
    result = CliRunner().invoke(command.train, list(map(str, arguments)), catch_exceptions=False)
    return result.stdout


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    run("--preset", "tiny", "--out", folder := tmp_path_factory.mktemp("tiny") / "model")
    return folder


def test_the_paper_preset_has_the_papers_sizes_with_no_data_and_no_hub(tmp_path):
    found = json.loads(run("--preset", "paper", "--general", tmp_path, "--dry-run", "--json"))
    first, *rest = found["stages"]
    assert first["trainable_parameters"] == (1152 + 1) * 4096 + (4096 + 1) * 4096 == 21_504_000
    assert [round(each["trainable_parameters"] / 1e9, 1) for each in rest] == [8.6] * 3
    assert [each["samples"] for each in found["stages"]] == pytest.approx([558e3, 858e3, 832e3, 1.8e6], rel=0.005)
    assert sum(count for name, count in rest[2]["mixture"].items() if name in PAPER.corpus.sizes) == 1_332_759
    assert first["steps"] == first["rows"] // (16 * 8)
    assert all(each["missing"] for each in found["data"].values())


def test_options_and_a_file_change_a_preset(root):
    arguments = ["--config", root / "examples/paper.toml", "--stage", 4, "--no-replay", "--batch-size", 1, "--nproc", 8]
    (stage,) = json.loads(run("--preset", "paper", *arguments, "--lora", 16, "--dry-run", "--json"))["stages"]
    assert (stage["name"], stage["samples"], stage["steps"]) == ("signals", 1_332_759, -(-(1_332_759 // 8) // 2))
    adapters = 36 * 16 * (2 * (4096 + 4096) + 2 * (4096 + 1024) + 3 * (4096 + 12288))
    assert stage["trainable_parameters"] == pytest.approx(adapters + 21.5e6 + 397.7e6, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[stages.fifth]", "no stage 'fifth'"),
        ("[stages.all]\nlearning_rat = 1", "learning_rat is not a setting"),
        ("[stages.multi]\nbatch_size = 'many'", "stages.multi.batch_size: .* integer"),
        ("[stages.multi]\nbatch_size = 0", "cannot have batch_size = 0"),
        ("[stages.multi]\ntiling = {gird = 3}", "tiling.gird"),
        ("[stages.multi]\nreplay = {singel = 0.1}", "singel, which is none"),
        ("[stages.multi]\nreplay = {single = 40}", "shares from 0 to 1"),
        ("[stages.multi]\nencoders = ['clip']", "clip, which is none"),
        ("[general.single]\nimages = 'x'", "needs both"),
        ("[general.single]\nannotations = 'x.json'\nimages = 'x'", "x.json is not there"),
        ("stages = 3", "as tables"),
        ("seed = ", "TOML"),
    ],
)
def test_a_wrong_file_is_refused_and_leaves_nothing(tmp_path, text, cause):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(PredError, match=cause):
        run("--preset", "tiny", "--config", tmp_path / "my.toml", "--out", tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["my.toml"]


def test_the_model_answers_about_signals(trained):
    model, signal = pred_model.load(trained), simulate("QPSK", 1024, seed=0)
    assert model.ask(signal, "What modulation is this?").text.startswith("<mode>")
    assert model.ask(signal, "Which modulation does this signal use?").task == "mr"


def test_the_model_recalls_the_pictures_and_sums_that_it_replayed(trained):
    """So it is asked as it was taught."""
    model, counts = pred_model.load(trained), {name: each.rows for name, each in TINY.general.items()}
    replayed = Mixture(TINY, TINY.stages[3], counts).general
    rows = [TINY.general[name].conversation("train", int(index)) for name, some in replayed.items() for index in some]
    answers = model.answer([Request(None, row.turns[0][0], images=row.images) for row in rows])
    assert {len(row.images) for row in rows} == {0, 1, 2}
    assert all(
        (each.status, each.task, each.span, each.value) == ("answered", None, None, each.text) for each in answers
    )
    assert sum(answer.text == row.turns[0][1] for answer, row in zip(answers, rows, strict=True)) >= len(rows) / 2
    assert model.network.config.tiling == {"grid": 6, "budget": 10, "merge": "spatial_unpad"}


def test_stages_run_apart_give_the_weights_of_the_chain(tmp_path):
    train(BRIEF, tmp_path / "chain", workers=1)
    train(overriding.only(BRIEF, ["1", "2", "multi"]), tmp_path / "general")
    assert "not trained on signals" in pred_model.load(tmp_path / "general").ask(simulate("QPSK", 64), task="mr").text
    train(overriding.only(BRIEF, ["4"]), tmp_path / "apart", start=tmp_path / "general")
    torch.testing.assert_close(weights(tmp_path / "apart"), weights(tmp_path / "chain"), atol=0, rtol=0)


def test_the_tower_has_its_own_rate(tmp_path):
    """Adam's first step moves each weight by its rate."""
    stage = replace(TINY.stages[3], max_steps=1, warmup=0, learning_rate=1e-3, encoder_learning_rate=2e-4)
    train(replace(TINY, stages=(stage,)), tmp_path / "model")
    before, after = build(TINY)[0].state_dict(), weights(tmp_path / "model")
    for part, rate in {"encoders.": 2e-4, "projectors.": 1e-3, "decoder.": 1e-3}.items():
        moved = max((after[name] - before[name]).abs().max() for name in after if name.startswith(part))
        assert moved == pytest.approx(rate, rel=0.01)


def test_a_killed_lora_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    preset = overriding.with_stages(overriding.only(TINY, ["multi"]), lora=2, max_steps=5, save_steps=3)
    train(preset, tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            trainer._Progress,
            "on_step_end",
            lambda self, args, state, *_, **__: (state.global_step == 4 and 1 / 0) or None,
        )
        train(preset, tmp_path / "killed")
    train(preset, tmp_path / "killed")
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_a_model_of_the_first_release_learns_another_task_and_keeps_its_own(tmp_path, root):
    Corpus({"spe": {"train": 4, "test": 0}}).save(tmp_path / "corpus")
    start, signal = root / "tests/model/format-1/checkpoint", simulate("QPSK", 4096, snr_db=20, seed=0)
    options = ["--stage", "signals", "--no-replay", "--max-steps", 1, "--data", tmp_path / "corpus"]
    run("--preset", "tiny", "--from", start, *options, "--out", tmp_path / "model")
    old, new = pred_model.load(start), pred_model.load(tmp_path / "model")
    assert set(new.tasks) == {"mr", "ssd", "spe"}
    assert new.ask(signal, task="mr").text == old.ask(signal, task="mr").text  # a warm-up step has no rate
    assert new.ask(None, "Hello").status == "unable"


def test_each_pair_is_one_row_if_none_are_shared(tmp_path):
    corpus = Corpus({"mr": {"train": 5, "test": 0}}, pairs={"mr": {"train": {"open": 11, "mcqa": 3}}})
    preset, processor = replace(TINY, corpus=corpus), processor_of(*build(TINY))
    turns = {}
    for shared in (True, False):
        stage = replace(TINY.stages[3], replay={}, routes=0, shared=shared)
        rows = Stream(preset, stage, processor, {}, tmp_path / "log").training()
        turns[len(rows)] = [turn for number in range(len(rows)) for turn in rows[number][0].turns]
    assert turns[5] == turns[14]


def test_replay_takes_its_share_of_distinct_rows():
    mixture = Mixture(PAPER, PAPER.stages[2], {"single": 1_000, "multi": 300})
    rows = {mixture[number] for number in range(len(mixture))}
    assert (len(rows), sum(name == "single" for name, _ in rows)) == (700, 400)


def test_a_public_set_trains_and_its_bad_rows_are_reported(tmp_path, capsys):
    Image.effect_noise((90, 60), 50).save(tmp_path / "good.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:2000])
    cases = [("good.png", "Noise.")] * 5 + [("cut.png", "Noise."), ("good.png", "word " * 99), ("gone.png", "Noise.")]
    rows = [
        {
            "image": image,
            "conversations": [{"from": "human", "value": "<image>\nWhat?"}, {"from": "gpt", "value": said}],
        }
        for image, said in cases
    ]
    (tmp_path / "set.json").write_text(json.dumps(rows))
    stage = replace(TINY.stages[1], batch_size=1, max_tokens=60, tiling=Tiling(3, 4, "flat"))
    general = {"single": Published(str(tmp_path / "set.json"), str(tmp_path))}
    train(replace(TINY, stages=(stage,), general=general), tmp_path / "model")
    said = capsys.readouterr().err
    assert "7 good rows; 1 left out for a missing image file (first: row 7)" in said
    assert "2 samples were refused" in said
    log = (tmp_path / "model.logs/single/refused.jsonl").read_text()
    assert "cut.png cannot be decoded" in log and "limit of 60 tokens" in log
    assert all(each.isfinite().all() for each in weights(tmp_path / "model").values())


def test_stages_that_keep_their_examples_refuse_several_ranks(tmp_path):
    with pytest.raises(PredError, match="without --nproc"):
        run("--preset", "nano", "--nproc", 2, "--out", tmp_path / "model")

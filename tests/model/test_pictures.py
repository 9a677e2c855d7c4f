"""The oracle is transformers' LLaVA-OneVision, with its own image processor and the same weights."""

import runpy
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from transformers import LlavaOnevisionImageProcessorPil

from pred_model.checkpoint import processor_of
from pred_model.processor import Row
from pred_model.tiling import Tiling, merge, plan_of, tile
from pred_signals import PredError, simulate
from pred_train.building import build
from pred_train.presets import TINY

SIZE, SIDE = 48, 6
ANYRES = Tiling(6, 10, "spatial_unpad")


def noise(width, height):
    return Image.fromarray(
        np.random.default_rng([width, height]).integers(256, size=(height, width, 3), dtype=np.uint8)
    )


@pytest.fixture(scope="module")
def built():
    tower = TINY.encoders["siglip"] | {"image_size": SIZE, "patch_size": SIZE // SIDE, "num_hidden_layers": 3}
    network, tokenizer = build(replace(TINY, encoders={"siglip": tower}))
    return network.eval(), processor_of(network, tokenizer)


@pytest.fixture
def model(built):
    built[0].config.tiling, built[0].config.max_tokens = asdict(ANYRES), None
    return built


@pytest.mark.parametrize("tiling", [ANYRES, Tiling(2, 5, "spatial_unpad")])
@pytest.mark.parametrize(
    "sizes",
    [[(48, 48)], [(20, 31)], [(130, 50)], [(57, 260)], [(143, 173)], [(500, 380)], [(48, 48), (90, 33), (21, 64)]],
)
def test_logits_match_llava_onevision(model, root, tiling, sizes):
    network, processor = model
    network.config.tiling, images = asdict(tiling), [noise(*size) for size in sizes]
    twin = runpy.run_path(str(root / "benchmarks/paper_speed.py"))["stock_twin"]
    stock = twin(network, processor.boundary, tiling.grid, tiling.budget)
    batch = processor.collate([processor.converse(images, [("What is this?", "Only noise, in many colours.")])])
    pixels = LlavaOnevisionImageProcessorPil(
        size={"height": SIZE, "width": SIZE},
        image_mean=[0.5] * 3,
        image_std=[0.5] * 3,
        image_grid_pinpoints=stock.config.image_grid_pinpoints,
    )([images], return_tensors="pt")
    tokens = batch["input_ids"].masked_fill(batch["input_ids"] == processor.boundary, stock.config.image_token_id)
    theirs = stock(input_ids=tokens, labels=batch["labels"], **pixels)
    ours = network(**batch)
    torch.testing.assert_close(ours.logits, theirs.logits[0, :-1][batch["labels"][0, 1:] >= 0], atol=1e-4, rtol=0)
    assert ours.loss.item() == pytest.approx(theirs.loss.item(), abs=1e-4)


def test_a_mixed_batch_has_the_logits_of_its_rows_alone(model):
    network, processor = model
    rows = [
        processor.converse([noise(130, 50)], [("What?", "Noise."), ("Sure?", "Yes.")]),
        Row(processor.see(simulate("QPSK", 1024), "mr")[1][0], [processor.turn("a", "b"), processor.turn("c", "d")]),
        processor.converse([], [("Hello", "Hi")]),
        processor.converse([noise(9, 9), noise(30, 9)], [("Is <image> like <image>?", "No.")]),
    ]
    alone = torch.cat([network(**processor.collate([row])).logits for row in rows])
    torch.testing.assert_close(network(**processor.collate(rows)).logits, alone, atol=1e-4, rtol=0)


def test_the_papers_largest_image_is_reduced_to_the_limit():
    image = Image.new("RGB", (1380, 1140))
    tokens = [
        tile([image.transpose(Image.Transpose.ROTATE_90)], ANYRES, 384, 27, room)[0].tokens() for room in (9_999, 8_000)
    ]
    assert tokens[0] == 8_765
    assert 7_600 < tokens[1] <= 8_000


def test_the_first_stage_has_one_tile_and_no_boundary():
    (picture,) = tile([noise(900, 300)], Tiling(), 384, 27, 4_096)
    assert (picture.tiles.shape, picture.tokens()) == ((1, 384, 384, 3), 729)


@given(
    sizes=st.lists(st.tuples(st.integers(1, 700), st.integers(1, 700)), min_size=1, max_size=4),
    tiling=st.builds(Tiling, st.integers(1, 6), st.integers(1, 10), st.sampled_from(["flat", "spatial_unpad"])),
    room=st.integers(1, 500),
)
def test_any_pictures_fill_exactly_their_places_within_the_room(sizes, tiling, room):
    pictures = tile([Image.new("RGB", size) for size in sizes], tiling, SIZE, SIDE, room)
    assert pictures is not None or room < 100
    if pictures:
        tiles = torch.zeros(sum(len(each.tiles) for each in pictures), SIDE**2, 2)
        assert len(merge(tiles, torch.from_numpy(plan_of(pictures)))) == sum(sum(each.runs()) for each in pictures)
        assert sum(each.tokens() for each in pictures) <= room


def test_a_long_sample_is_reduced_or_refused_and_its_text_stays_whole(model):
    network, processor = model
    network.config.max_tokens, turns = 150, [("What is in the picture?", "Noise.")]
    row = processor.converse([noise(200, 200)], turns)
    assert 130 < processor.length(row) <= 150
    assert processor.tokenizer.decode(row.turns[0][0], skip_special_tokens=True) == "\nWhat is in the picture?"
    for images, words in [([noise(9, 9)] * 40, "?"), ([], "word " * 150)]:
        with pytest.raises(PredError, match="limit of 150 tokens"):
            processor.converse(images, [(words, "No.")])
    with pytest.raises(PredError, match="2 images and 1 <image>"):
        processor.converse([noise(9, 9)] * 2, [("<image>?", None)])


def test_pictures_are_seen_as_a_viewer_shows_them():
    grey = Image.linear_gradient("L")
    turned = grey.transpose(Image.Transpose.ROTATE_90)
    turned.getexif()[0x0112] = 6
    ink = Image.merge("LA", [Image.new("L", grey.size), grey.point(lambda level: 255 - level)])
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    expected, *others = (tile([each], Tiling(), SIZE, SIDE, 99)[0].tiles for each in (grey, turned, ink, deep))
    for tiles in others:
        np.testing.assert_array_equal(tiles, expected)

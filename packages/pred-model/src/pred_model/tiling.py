"""General pictures as tiles for the vision tower, and the tiles' tokens as one run again (LLaVA's anyres)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn.functional import interpolate
from transformers.image_processing_utils import select_best_resolution

SLACK = 1.1  # a grid is reduced only when its sides are this far over the budget
SMALLEST = 0.25  # of a tile's side, in tokens: a picture is not reduced any further
_GREY = (127, 127, 127)


@dataclass(frozen=True)
class Tiling:
    """One picture is a squashed base tile and a grid of tiles. Several are one tile each."""

    grid: int = 1  # the most tiles along a side; 1 leaves just the base tile
    budget: int = 1  # tokens for a sample's pictures, in tiles' worth
    merge: Literal["flat", "spatial_unpad"] = "flat"  # tile after tile; or rows across the grid, without its padding


class Piece(NamedTuple):
    """Tiles whose tokens are joined as a grid, cropped on both sides, and brought to `height` by `width`."""

    rows: int = 1
    columns: int = 1
    top: int = 0
    left: int = 0
    height: int = 0  # 0 leaves it as it is
    width: int = 0


class Picture(NamedTuple):
    tiles: np.ndarray  # uint8 (tiles, size, size, 3)
    pieces: list[Piece]
    boundary: bool  # follows the picture; or, in a piece after the base tile, each row

    def runs(self) -> list[int]:
        """The lengths of its runs of tokens, after each of which comes a boundary if it has any."""
        base, *rest = self.pieces
        if not self.boundary or not rest:
            return [sum(piece.height * piece.width for piece in self.pieces)]
        return [base.height * base.width + rest[0].width, *[rest[0].width] * (rest[0].height - 1)]

    def tokens(self) -> int:
        return sum(run + self.boundary for run in self.runs())


def tile(images: Sequence[Image.Image], tiling: Tiling, size: int, side: int, room: int) -> list[Picture] | None:
    """Tiles of `size` pixels and `side` by `side` tokens. They are reduced to `room` tokens; None if that fails."""
    whole, images = Piece(height=side, width=side), [_upright_rgb(image) for image in images]
    if len(images) == 1:
        pictures = [_anyres(images[0], tiling, size, whole)]
    else:
        pictures = [Picture(_squashed(_squared(image), size), [whole], True) for image in images]
        room = min(room, max(tiling.budget, 1) * (side**2 + 1))
    for share in np.arange(1, 0, -1 / 64):
        reduced = [_reduced(picture, share, side) for picture in pictures]
        if sum(picture.tokens() for picture in reduced) <= room:
            return reduced
    return None


def merge(tiles: Tensor, plan: Tensor) -> Tensor:
    """`(tiles, tokens, width)` as `(tokens, width)`. `plan` has a `Piece` for each piece's first tile, else zeros."""
    pieces, side, runs = [Piece(*row) for row in plan.tolist() if row[0]], math.isqrt(tiles.shape[1]), []
    for piece, own in zip(pieces, tiles.split([piece.rows * piece.columns for piece in pieces]), strict=True):
        grid = own.unflatten(0, piece[:2]).unflatten(2, (side, side)).transpose(1, 2).flatten(2, 3).flatten(0, 1)
        grid = grid[piece.top : grid.shape[0] - piece.top, piece.left : grid.shape[1] - piece.left]
        if piece.height and grid.shape[:2] != (piece.height, piece.width):
            grid = interpolate(grid.permute(2, 0, 1)[None], piece[4:], mode="bilinear")[0].permute(1, 2, 0)
        runs.append(grid.flatten(0, 1))
    return torch.cat(runs)


def plan_of(pictures: Sequence[Picture]) -> np.ndarray:
    """What `merge` takes."""
    pieces = [piece for picture in pictures for piece in picture.pieces]
    return np.concatenate([np.pad([piece], [(0, piece.rows * piece.columns - 1), (0, 0)]) for piece in pieces])


def _anyres(image: Image.Image, tiling: Tiling, size: int, whole: Piece) -> Picture:
    base, is_flat, side = _squashed(image, size), tiling.merge == "flat", whole.height
    if tiling.grid == 1 or tiling.budget == 1:
        return Picture(base, [whole], not is_flat)
    sides = range(1, tiling.grid + 1)
    grids = [
        (high * size, wide * size) for high in sides for wide in sides if not is_flat or high * wide < tiling.budget
    ]
    height, width = select_best_resolution((image.height, image.width), grids)
    scale = min(width / image.width, height / image.height)
    fitted = min(math.ceil(image.width * scale), width), min(math.ceil(image.height * scale), height)
    canvas = Image.new("RGB", (width, height))
    canvas.paste(image.resize(fitted, Image.Resampling.BICUBIC), ((width - fitted[0]) // 2, (height - fitted[1]) // 2))
    rows, columns = height // size, width // size
    grid = np.asarray(canvas).reshape(rows, size, columns, size, 3).swapaxes(1, 2).reshape(-1, size, size, 3)
    tiles = np.concatenate([base, grid])
    if is_flat:
        return Picture(tiles, [whole] * len(tiles), False)
    high, wide = rows * side, columns * side
    top = (high - max(1, int(round(image.height * scale * side / size, 7)))) // 2
    left = (wide - max(1, int(round(image.width * scale * side / size, 7)))) // 2
    high, wide = high - 2 * top, wide - 2 * left
    if (excess := math.sqrt(high * wide / ((tiling.budget - 1) * side**2))) > SLACK:
        high, wide = max(1, int(high // excess)), max(1, int(wide // excess))
    return Picture(tiles, [whole, Piece(rows, columns, top, left, high, wide)], True)


def _reduced(picture: Picture, share: float, side: int) -> Picture:
    """With `share` of the tokens along each side. Beside a grid, the base tile stays whole."""
    kept, least = int(len(picture.pieces) > 1), math.ceil(SMALLEST * side)
    smaller = [
        piece._replace(
            height=max(int(piece.height * share), min(least, piece.height)),
            width=max(int(piece.width * share), min(least, piece.width)),
        )
        for piece in picture.pieces[kept:]
    ]
    return picture._replace(pieces=picture.pieces[:kept] + smaller)


def _upright_rgb(image: Image.Image) -> Image.Image:
    """As a viewer shows it: turned as its EXIF says, on white where it is transparent, and 16 bits brought to 8."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _squared(image: Image.Image) -> Image.Image:
    image = image.reduce(math.ceil(max(image.size) / 4096))  # or a long strip would fill the memory
    square = Image.new("RGB", (max(image.size),) * 2, _GREY)
    square.paste(image, ((square.width - image.width) // 2, (square.height - image.height) // 2))
    return square


def _squashed(image: Image.Image, size: int) -> np.ndarray:
    return np.array(image.resize((size, size), Image.Resampling.BICUBIC))[None]

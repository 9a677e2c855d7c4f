"""Rows run through the decoder end to end, with no padding. A token sees its row's prefix and its own branch."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "pred_sdpa"
SHORT = 384  # rows of up to this many tokens attend side by side under one mask, which saves a loop


class Packing:
    """`branches` is `(rows, length)`: -1 for padding, 0 for the prefix, and then 1, 2, ... for the questions."""

    def __init__(self, branches: Tensor) -> None:
        self.branches, self.real = branches, branches >= 0
        self.places = (self.real.flatten().cumsum(0) - 1).clamp(min=0).view_as(branches)  # in the packed sequence
        self.is_short = len(branches) > 1 and branches.shape[1] <= SHORT

    def unpack(self, packed: Tensor, rows: Tensor | slice = slice(None)) -> Tensor:
        """From `(1, heads, tokens, width)` to `(rows, heads, length, width)`."""
        places = self.places[rows]
        return packed[0].transpose(0, 1).index_select(0, places.flatten()).unflatten(0, places.shape).transpose(1, 2)

    @cached_property
    def mask(self) -> Tensor:
        return _seen(self.branches, 0)[:, None]

    @cached_property
    def kept(self) -> Tensor:
        return self.real.flatten().nonzero()[:, 0]

    @cached_property
    def rows(self) -> list[tuple[int, int, Tensor]]:
        """Each row's length, where its second branch starts, and the mask from there on: the rest is just causal."""
        rows = [row[row >= 0] for row in self.branches]
        return [(len(row), start := int((row <= 1).sum()), _seen(row[None], start)[:, None]) for row in rows]


def _seen(branches: Tensor, start: int) -> Tensor:
    """`(rows, queries from start on, keys)`."""
    places = torch.arange(branches.shape[1], device=branches.device)
    keys, queries = branches[:, None], branches[:, start:, None]
    return (places <= places[start:, None]) & ((keys == 0) | (keys == queries))


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """transformers' scaled dot-product attention, row by row if there is a `packing`."""
    packing: Packing | None = options.pop("packing", None)

    def sdpa(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        return sdpa_attention_forward(module, query, key, value, mask, **options)[0]  # (batch, queries, heads, width)

    if packing is None:
        return sdpa(query, key, value, mask), None
    if packing.is_short:
        dtype = torch.float32 if value.is_cpu else value.dtype  # a CPU takes twice as long over these in bfloat16
        queries, keys, values = (packing.unpack(each.to(dtype)) for each in (query, key, value))
        with torch.autocast("cpu", enabled=False):
            padded = sdpa(queries, keys, values, packing.mask)
        return padded.flatten(0, 1).index_select(0, packing.kept)[None].type_as(value), None
    lengths, outputs = [length for length, _, _ in packing.rows], []
    rows = zip(packing.rows, query.split(lengths, 2), key.split(lengths, 2), value.split(lengths, 2), strict=True)
    for (length, start, seen), queries, keys, values in rows:
        outputs.append(sdpa(queries[:, :, :start], keys[:, :, :start], values[:, :, :start], None))
        if start < length:
            outputs.append(sdpa(queries[:, :, start:], keys, values, seen))
    return torch.cat(outputs, 1), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)

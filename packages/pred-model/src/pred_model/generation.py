"""Cached decoding. The questions about a signal share its prefix, and its bursts write each answer together."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from torch.utils._pytree import tree_map
from transformers import DynamicCache

from .attention import Packing
from .network import PredModel
from .processor import PredProcessor, Row

MAX_NEW_TOKENS = 256


class Generated(NamedTuple):
    text: str
    probability: float


def to_device(batch: Any, device: torch.device) -> Any:
    return tree_map(lambda tensor: tensor.to(device), batch)


def generate(network: PredModel, processor: PredProcessor, groups: Sequence[Sequence[Row]]) -> list[Generated]:
    """The likeliest text for each turn of each group."""
    return Prompts(network, processor, groups).likeliest() if groups else []


class Prompts:
    """Groups of rows that the network has read. The rows of a group hold the same turns, about different bursts.

    Each turn of a row has a writer, which sees the row's prefix, that turn, and what it has written itself.
    """

    @torch.inference_mode()
    def __init__(self, network: PredModel, processor: PredProcessor, groups: Sequence[Sequence[Row]]) -> None:
        self.network, self.tokenizer, device = network, processor.tokenizer, network.device
        batch = to_device(processor.collate([row for group in groups for row in group]), device)
        self.turns = [1 if group[0].is_dialogue else len(group[0].turns) for group in groups]
        self.group_of = torch.repeat_interleave(torch.tensor([len(group) for group in groups], device=device))
        branches, positions = batch["branches"], batch["position_ids"]
        own = branches[:, None] == torch.arange(1, max(self.turns) + 1, device=device)[:, None]
        self.seen = own | (branches[:, None] == 0)  # (rows, writers, keys)
        self.positions = (positions[:, None] * own).amax(-1)  # (rows, writers)
        self.packing, self.cache = Packing(branches), DynamicCache()
        last = (own & (positions[:, None] == self.positions[..., None])).any(1)
        with _precision(network):
            logits = network.logits_at(last, batch["input_ids"], batch["segments"], self.packing, positions, self.cache)
        self.logits = logits.new_zeros(*self.positions.shape, logits.shape[-1])  # (rows, writers, vocabulary)
        self.logits[own.any(-1)] = logits

    @torch.inference_mode()
    def likeliest(self) -> list[Generated]:
        """Token by token, for each turn of each group."""
        writers, turns = torch.arange(max(self.turns)), torch.tensor(self.turns)
        return self._write(slice(None), writers, self.group_of, writers < turns[:, None], None)

    @torch.inference_mode()
    def draw(self, group: int, turn: int, samples: int) -> list[Generated]:
        """Random answers to one turn, the same ones every time."""
        rows, generator = self.group_of == group, torch.Generator(self.network.device).manual_seed(0)
        busy = torch.ones(1, samples, dtype=torch.bool)
        return self._write(rows, torch.full((samples,), turn), self.group_of[rows] - group, busy, generator)

    def _write(
        self, rows: Tensor | slice, writers: Tensor, group_of: Tensor, busy: Tensor, generator: torch.Generator | None
    ) -> list[Generated]:
        """A text for each of `(groups, writers)` that is `busy`. A group's logits are averaged at every step."""
        device, end, cache = self.network.device, self.tokenizer.eos_token_id, DynamicCache()
        for number, layer in enumerate(cast(list[Any], self.cache.layers)):
            cache.update(self.packing.unpack(layer.keys, rows), self.packing.unpack(layer.values, rows), number)
        logits, seen, positions = (each[rows][:, writers] for each in (self.logits, self.seen, self.positions))
        itself = torch.eye(len(writers), dtype=torch.bool, device=device).expand(len(seen), -1, -1)
        pooling = torch.nn.functional.one_hot(group_of).T.float()
        pooling /= pooling.sum(1, keepdim=True)
        busy = busy.to(device).flatten()
        last = getattr(self.network.decoder.config, "max_position_embeddings", 1 << 30) - 1  # a table ends there
        probability, done, written = torch.ones_like(busy, dtype=torch.float), ~busy, []
        while True:
            odds = torch.tensordot(pooling, logits.float(), 1).flatten(0, 1).softmax(-1)  # (texts, vocabulary)
            token = odds.argmax(-1) if generator is None else torch.multinomial(odds, 1, generator=generator)[:, 0]
            probability *= odds.gather(1, token[:, None])[:, 0].masked_fill(done, 1)
            written.append(token.masked_fill(done, end))
            done |= token == end
            if done.all() or len(written) == MAX_NEW_TOKENS:
                break
            seen, positions = torch.cat([seen, itself], -1), (positions + 1).clamp(max=last)
            tokens = token.view(len(pooling), -1)[group_of]
            with _precision(self.network):
                step = {"attention_mask": seen[:, None], "position_ids": positions, "cache": cache}
                logits = self.network.decoder(input_ids=tokens, **step).logits
        texts = self.tokenizer.batch_decode(torch.stack(written, 1)[busy], skip_special_tokens=True)
        return [Generated(*pair) for pair in zip(texts, probability[busy].tolist(), strict=True)]


def _precision(network: PredModel) -> torch.autocast:
    """bfloat16 on a GPU that has it, and wherever the weights are in it."""
    weights = network.view_embedding.weight
    has_bf16 = weights.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(weights.device.type, torch.bfloat16, enabled=has_bf16 or weights.dtype == torch.bfloat16)

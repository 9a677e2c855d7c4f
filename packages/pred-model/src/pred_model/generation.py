"""Cached decoding in which the bursts of one signal write one text together."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_map
from transformers import DynamicCache

from .network import PredModel
from .processor import PredProcessor, Row

MAX_NEW_TOKENS = 256


class Generated(NamedTuple):
    text: str
    probability: float


def to_device(batch: Any, device: torch.device) -> Any:
    return tree_map(lambda tensor: tensor.to(device), batch)


@torch.inference_mode()
def generate(
    network: PredModel, processor: PredProcessor, groups: Sequence[Sequence[Row]], samples: int = 0
) -> list[Generated]:
    """The likeliest text of each group of rows, token by token; or, with `samples`, that many draws from each.

    The rows of a group hold one question about different bursts. Their logits are averaged at every step.
    """
    device, end = network.device, processor.tokenizer.eos_token_id
    batch = to_device(processor.collate([row for group in groups for row in group]), device)
    sizes = torch.tensor([len(group) for group in groups], device=device)
    owner = torch.repeat_interleave(sizes)  # the text that each row works on
    mask, positions, cache = batch["branches"] >= 0, batch["position_ids"], DynamicCache(config=network.decoder.config)
    logits = _step(network, network.embed(batch["input_ids"], batch["segments"]), mask, positions, cache)
    if samples:  # the prompts are read once, and copied
        cache.batch_repeat_interleave(samples)
        logits, mask, positions = (each.repeat_interleave(samples, 0) for each in (logits, mask, positions))
        owner = (owner[:, None] * samples + torch.arange(samples, device=device)).flatten()
    pooling = torch.nn.functional.one_hot(owner).T.float()
    pooling /= pooling.sum(1, keepdim=True)
    generator = torch.Generator(device).manual_seed(0)
    probability = torch.ones(len(pooling), device=device)
    done, written = torch.zeros_like(probability, dtype=torch.bool), []
    for _ in range(MAX_NEW_TOKENS):
        odds = (pooling @ logits).softmax(-1)
        token = torch.multinomial(odds, 1, generator=generator)[:, 0] if samples else odds.argmax(-1)
        probability *= odds.gather(1, token[:, None])[:, 0].masked_fill(done, 1)
        written.append(token.masked_fill(done, end))
        done |= token == end
        if done.all():
            break
        mask, positions = torch.nn.functional.pad(mask, (0, 1), value=True), positions[:, -1:] + 1
        logits = _step(network, network.embed(token[owner, None], {}), mask, positions, cache)
    texts = processor.tokenizer.batch_decode(torch.stack(written, 1), skip_special_tokens=True)
    return [Generated(*pair) for pair in zip(texts, probability.tolist(), strict=True)]


def _step(network: PredModel, embeddings: Tensor, mask: Tensor, positions: Tensor, cache: DynamicCache) -> Tensor:
    """The next token's logits."""
    output = network.decoder(
        inputs_embeds=embeddings, attention_mask=mask, position_ids=positions, cache=cache, logits_to_keep=1
    )
    return output.logits[:, -1].float()

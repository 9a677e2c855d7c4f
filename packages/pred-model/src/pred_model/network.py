"""Encoders, projectors and the decoder, as one Hugging Face model."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput

from .config import PredConfig
from .hooks import encoders

IGNORED = -100  # the label of a token that is not learned


class Segments(TypedDict):
    """One encoder's share of a batch, in the order of its placeholders."""

    view: Tensor  # (segments,); 0 where the segment is no view
    inputs: NotRequired[dict[str, Tensor]]  # for the encoder; or else
    features: NotRequired[Tensor]  # what it gave, (segments, tokens, width)


class PredModel(PreTrainedModel):
    config: PredConfig
    _supports_sdpa = True

    def __init__(self, config: PredConfig) -> None:
        super().__init__(config)
        self.decoder = AutoModelForCausalLM.from_config(AutoConfig.for_model(**config.decoder_settings))
        width = self.decoder.get_input_embeddings().embedding_dim
        built = {name: encoders[name](**settings) for name, settings in config.encoders.items()}
        self.encoders = nn.ModuleDict(built)
        self.projectors = nn.ModuleDict(
            {
                name: nn.Sequential(nn.Linear(encoder.width, width), nn.GELU(), nn.Linear(width, width))
                for name, encoder in built.items()
            }
        )
        self.view_embedding = nn.Embedding(1 + len(config.views), width)
        nn.init.zeros_(self.view_embedding.weight)
        for module in self.encoders.modules():  # loading rebuilds nothing, so every buffer of an encoder is stored
            module._non_persistent_buffers_set.clear()
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Every part keeps the start that its own class gave it."""

    def embed(self, input_ids: Tensor, segments: Mapping[str, Segments]) -> Tensor:
        """Token embeddings, with each encoder's projected output in the place of its placeholders."""
        embeddings = self.decoder.get_input_embeddings()(input_ids)  # (batch, length, width)
        for name, part in segments.items():
            features = part["features"] if "features" in part else self.encoders[name](**part["inputs"])
            prefix = self.projectors[name](features.to(embeddings.dtype)) + self.view_embedding(part["view"])[:, None]
            places = (input_ids == self.config.placeholders[name])[..., None]
            embeddings = embeddings.masked_scatter(places, prefix.to(embeddings.dtype))
        return embeddings

    def forward(
        self,
        input_ids: Tensor,
        segments: Mapping[str, Segments],
        branches: Tensor,
        position_ids: Tensor,
        labels: Tensor,
    ) -> CausalLMOutput:
        """The loss over the answers, and their logits. A token sees branch 0, the prefix, and its own branch."""
        earlier = torch.ones(2 * input_ids.shape[1:], dtype=torch.bool, device=input_ids.device).tril()
        seen = earlier & ((branches[:, None] == 0) | (branches[:, None] == branches[..., None]))  # (batch, query, key)
        embeddings = self.embed(input_ids, segments)
        mask = torch.zeros_like(seen, dtype=embeddings.dtype).masked_fill(~seen, -torch.inf)[:, None]
        hidden = self.decoder.base_model(
            inputs_embeds=embeddings, attention_mask=mask, position_ids=position_ids, use_cache=False
        ).last_hidden_state
        learned = labels[:, 1:] != IGNORED
        logits = self.decoder.get_output_embeddings()(hidden[:, :-1][learned])  # (answer tokens, vocabulary)
        return CausalLMOutput(loss=cross_entropy(logits.float(), labels[:, 1:][learned]), logits=logits)

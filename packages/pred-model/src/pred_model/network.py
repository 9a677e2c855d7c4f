"""Encoders, projectors and the decoder, as one Hugging Face model."""

from collections.abc import Mapping
from typing import Any, NotRequired, Self, TypedDict

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, Cache, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput

from pred_signals import PredError

from .attention import ATTENTION, Packing
from .config import PredConfig
from .encoder import Encoder
from .hooks import encoders
from .tiling import merge

IGNORED = -100  # the label of a token that is not learned
OWN_BOUNDARY = -1  # the boundary's id, where it is no token of the vocabulary


class Segments(TypedDict):
    """One encoder's share of a batch, in the order of its placeholders."""

    view: Tensor  # (segments,); 0 where the segment is no view
    inputs: NotRequired[dict[str, Tensor]]  # for the encoder; or else
    features: NotRequired[Tensor]  # what it gave, (segments, tokens, width)
    plan: NotRequired[Tensor]  # how they merge, if some are the tiles of general pictures


class PredModel(PreTrainedModel):
    config: PredConfig
    decoder: Any  # any causal LM
    width: int
    _supports_sdpa = True
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = True

    def __init__(self, config: PredConfig, decoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.decoder = decoder or AutoModelForCausalLM.from_config(AutoConfig.for_model(**config.decoder_settings))
        layers = set(getattr(self.decoder.config, "layer_types", None) or ())
        if not self.decoder.is_backend_compatible() or layers - {"full_attention", "sliding_attention"}:
            raise PredError(f"a {self.decoder.config.model_type} decoder cannot share a prefix; choose another one")
        self.decoder.set_attn_implementation(ATTENTION)
        self.width = self.decoder.get_input_embeddings().embedding_dim
        self.encoders, self.projectors = nn.ModuleDict(), nn.ModuleDict()
        for name, encoder in {name: encoders[name](**settings) for name, settings in config.encoders.items()}.items():
            self.attach(name, encoder)
        self.view_embedding = nn.Embedding(1 + len(config.views), self.width)
        nn.init.zeros_(self.view_embedding.weight)
        self.boundary = nn.Parameter(torch.randn(self.width) / self.width**0.5) if config.own_boundary else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Every part keeps the start that its own class gave it."""

    def attach(self, name: str, encoder: Encoder) -> None:
        """Take an encoder, with a new projector."""
        for module in encoder.modules():  # loading rebuilds nothing, so every buffer of an encoder is stored
            module._non_persistent_buffers_set.clear()
        self.encoders[name] = encoder
        layers = nn.Linear(encoder.width, self.width), nn.GELU(), nn.Linear(self.width, self.width)
        self.projectors[name] = nn.Sequential(*layers)

    def train(self, mode: bool = True) -> Self:
        """A frozen encoder keeps its statistics, and has no dropout."""
        super().train(mode)
        for encoder in self.encoders.values():
            if not any(parameter.requires_grad for parameter in encoder.parameters()):
                encoder.eval()
        return self

    def embed(self, input_ids: Tensor, segments: Mapping[str, Segments]) -> Tensor:
        """Token embeddings, with each encoder's projected output in the place of its placeholders."""
        embeddings = self.decoder.get_input_embeddings()(input_ids.clamp(min=0))  # (batch, length, width)
        if self.boundary is not None:
            embeddings = torch.where(
                input_ids[..., None] == OWN_BOUNDARY, self.boundary.type_as(embeddings), embeddings
            )
        for name, part in segments.items():
            features = part["features"] if "features" in part else self.encoders[name](**part["inputs"])
            prefix = self.projectors[name](features.to(embeddings.dtype)) + self.view_embedding(part["view"])[:, None]
            prefix = merge(prefix, part["plan"]) if "plan" in part else prefix
            places = (input_ids == self.config.placeholders[name])[..., None]
            embeddings = embeddings.masked_scatter(places, prefix.to(embeddings.dtype))
        return embeddings

    def logits_at(
        self,
        wanted: Tensor,
        input_ids: Tensor,
        segments: Mapping[str, Segments],
        packing: Packing,
        position_ids: Tensor,
        cache: Cache | None = None,
    ) -> Tensor:
        """`(tokens, vocabulary)` after the tokens that the mask `wanted` picks. `cache` is filled, packed."""
        embeddings = self.embed(input_ids[packing.real][None], segments)  # (1, tokens, width)
        return self.decoder(
            inputs_embeds=embeddings,
            attention_mask=embeddings.new_empty(1, 1, 0, 0),  # any with four axes keeps the decoder from making one
            position_ids=position_ids[packing.real][None],
            packing=packing,
            cache=cache,
            use_cache=cache is not None,
            logits_to_keep=packing.places[wanted],
        ).logits[0]

    def forward(
        self,
        input_ids: Tensor,
        segments: Mapping[str, Segments],
        branches: Tensor,
        position_ids: Tensor,
        labels: Tensor,
        num_items_in_batch: Tensor | None = None,
    ) -> CausalLMOutput:
        """The answers' logits, and their loss for each answer token: of this batch, or of the trainer's whole step."""
        learned = labels != IGNORED
        logits = self.logits_at(learned.roll(-1, 1), input_ids, segments, Packing(branches), position_ids)
        count = learned.sum() if num_items_in_batch is None else num_items_in_batch
        loss = cross_entropy(logits.float(), labels[learned], reduction="sum") / count.clamp(min=1)
        return CausalLMOutput(loss=loss, logits=logits)


AutoModel.register(PredConfig, PredModel)

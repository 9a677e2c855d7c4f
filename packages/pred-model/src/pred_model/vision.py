"""The paper's vision tower."""

from typing import Any, cast

import torch
from torch import nn
from torch.nn.functional import adaptive_avg_pool2d
from transformers import SiglipVisionConfig, SiglipVisionModel

from .encoder import ViewEncoder

_ARCHITECTURE = (
    *("image_size", "patch_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"),
    *("hidden_act", "layer_norm_eps"),
)


class SiglipEncoder(ViewEncoder):
    """SigLIP over each view. Its patches are averaged down to `grid` by `grid` tokens, or all kept.

    `layer` counts from the end, as in LLaVA: -2 drops the last layer and the final norm. None keeps both.
    """

    def __init__(self, grid: int | None = None, layer: int | None = None, **tower: Any) -> None:
        super().__init__(grid=grid, **({"layer": layer} if layer else {}), **tower)
        config: Any = SiglipVisionConfig(**tower)
        config.vision_use_head = False
        config.num_hidden_layers += 1 + (layer or -1)
        self.tower = cast(Any, SiglipVisionModel(config))
        if layer:
            self.tower.post_layernorm = nn.Identity()
        self.size, self.width = config.image_size, config.hidden_size
        self.patches = config.image_size // config.patch_size
        self.grid = grid or self.patches
        self.tokens = self.grid**2

    @classmethod
    def pretrained_settings(cls, name: str) -> dict[str, Any]:
        config = SiglipVisionConfig.from_pretrained(name)
        return {key: getattr(config, key) for key in _ARCHITECTURE}

    def load_pretrained(self, name: str) -> None:
        loaded: Any = SiglipVisionModel.from_pretrained(name, use_safetensors=True, output_loading_info=True)
        weights, buffers = loaded[0].state_dict(), dict(self.tower.named_buffers())
        if loaded[1]["missing_keys"]:
            raise ValueError("it is not a SigLIP model")
        self.tower.load_state_dict({key: (weights | buffers)[key] for key in self.tower.state_dict()})

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        images = (pixels.permute(0, 3, 1, 2).float() / 127.5 - 1).to(self.tower.dtype)
        patches = self.tower(pixel_values=images).last_hidden_state  # (batch, patches², width)
        if self.grid == self.patches:
            return patches
        square = patches.transpose(1, 2).unflatten(2, (self.patches, self.patches))
        return adaptive_avg_pool2d(square, self.grid).flatten(2).transpose(1, 2)

"""The paper's vision tower."""

from typing import Any

import torch
from torch.nn.functional import adaptive_avg_pool2d
from transformers import SiglipVisionConfig, SiglipVisionModel

from .encoder import ViewEncoder


class SiglipEncoder(ViewEncoder):
    """SigLIP over each view. Its patches are averaged down to `grid` by `grid` tokens, or all kept."""

    def __init__(self, grid: int | None = None, **tower: Any) -> None:
        super().__init__(grid=grid, **tower)
        config: Any = SiglipVisionConfig(**tower)
        config.vision_use_head = False
        self.tower = SiglipVisionModel(config)
        self.size, self.width = config.image_size, config.hidden_size
        self.patches = config.image_size // config.patch_size
        self.grid = grid or self.patches
        self.tokens = self.grid**2

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        images = pixels.permute(0, 3, 1, 2).to(self.tower.dtype) / 127.5 - 1
        patches = self.tower(pixel_values=images).last_hidden_state  # (batch, patches², width)
        square = patches.transpose(1, 2).unflatten(2, (self.patches, self.patches))
        return adaptive_avg_pool2d(square, self.grid).flatten(2).transpose(1, 2)

"""Any image-text model of transformers, as `transformers:NAME,setting=value,...`."""

import hashlib
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.utils import logging

from pred_data import Answer, Request
from pred_data.outsiders import Prompt, present, split_settings
from pred_signals import PredError

_OWN = {"max_new_tokens": 256, "dtype": "auto"}
_PROCESSOR = ("do_image_splitting", "crop_to_patches", "min_pixels", "max_pixels")


class ImageTextModel:
    """Greedy decoding, on the GPU if there is one. Requests go one by one, so that no answer depends on its company."""

    batch_size = 8  # answers that a kill can lose

    def __init__(self, place: str) -> None:
        name, settings = split_settings(place, [*_OWN, *_PROCESSOR])
        own: dict[str, Any] = {key: settings.pop(key, default) for key, default in _OWN.items()}
        self.max_new_tokens = own["max_new_tokens"]
        if not isinstance(self.max_new_tokens, int) or self.max_new_tokens < 1:
            raise PredError(f"max_new_tokens must be a whole number above zero, not {self.max_new_tokens!r}")
        logging.disable_progress_bar()
        try:
            self.processor = AutoProcessor.from_pretrained(name, trust_remote_code=False, **settings)
            network: Any = AutoModelForImageTextToText.from_pretrained(
                name, dtype=own["dtype"], trust_remote_code=False
            )
        except (OSError, ValueError, ImportError, AttributeError) as error:
            raise PredError(
                f"{name} cannot be loaded as an image-text model: {' '.join(str(error).split())[:300]}"
            ) from error
        if not getattr(self.processor, "chat_template", None):
            raise PredError(f"{name} has no chat template; choose an instruction-tuned model")
        self.network = network.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    @property
    def fingerprint(self) -> str:
        """A hash of some thousand numbers of each tensor, by which stored results know their model."""
        parts = (
            each.flatten()[:: each.numel() // 1000 + 1].float().cpu() for each in self.network.state_dict().values()
        )
        return hashlib.sha256(b"".join(part.numpy().tobytes() for part in parts)).hexdigest()[:16]

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        return [prompt.reply(self._generate(prompt)) for prompt in map(present, requests)]

    @torch.inference_mode()
    def _generate(self, prompt: Prompt) -> str:
        content = [
            *({"type": "image", "image": image} for image in prompt.images),
            {"type": "text", "text": self._inert(prompt.text)},
        ]
        inputs = self.processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self.network.device, dtype=self.network.dtype)
        tokens = self.network.generate(**inputs, do_sample=False, max_new_tokens=self.max_new_tokens)[0]
        new = tokens if self.network.config.is_encoder_decoder else tokens[inputs["input_ids"].shape[1] :]
        return self.processor.decode(new, skip_special_tokens=True).strip()

    def _inert(self, text: str) -> str:
        """Words that spell a special token, such as `<image>`, stay words."""
        for token in self.processor.tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

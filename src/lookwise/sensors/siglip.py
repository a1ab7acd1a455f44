"""SigLIP and SigLIP 2: images and sentences as unit vectors in one space."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import safe_open

from lookwise.core.arrays import Floats, unit_length
from lookwise.core.errors import UsageError
from lookwise.sensors.checkpoints import Checkpoint, to_numpy, token_ids

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
_SENTENCE_TOKENS = 64


class Siglip:
    """Each tower loads when it is first used, so a default run never loads the text tower."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.checkpoint = Checkpoint(name)
        kind = self.checkpoint.settings("config.json").get("model_type")
        if kind != "siglip":
            raise UsageError(
                f"{name} is a {kind} model. Use a SigLIP or SigLIP 2 of fixed resolution."
            )

    @cached_property
    def logit_scale(self) -> float:
        """What the model multiplies cosines by to get logits."""
        for path in self.checkpoint.folder.glob("*.safetensors"):
            with safe_open(path, "pt") as weights:
                if "logit_scale" in list(weights.keys()):
                    return float(weights.get_tensor("logit_scale").float().exp())
        raise UsageError(f"{self.checkpoint.name} has no logit scale in its safetensors files.")

    @cached_property
    def _vision(self) -> Any:
        from transformers import SiglipVisionModel

        return self.checkpoint.load(SiglipVisionModel)

    @cached_property
    def _text(self) -> tuple[Any, Any]:
        from transformers import SiglipTextModel

        return self.checkpoint.tokenizer(), self.checkpoint.load(SiglipTextModel)

    def embed_images(self, images: Sequence[Image.Image]) -> Floats:
        model = self._vision
        with torch.inference_mode():
            pixels = self.checkpoint.pixels(images, model.config.image_size)
            return unit_length(to_numpy(model(pixel_values=pixels).pooler_output))

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        tokenizer, model = self._text
        # The model was trained on lower case, padded to full length, with no attention mask.
        tokens = token_ids(tokenizer, [text.lower() for text in sentences], _SENTENCE_TOKENS)
        with torch.inference_mode():
            pooled = model(input_ids=tokens["input_ids"].to(model.device)).pooler_output
        return unit_length(to_numpy(pooled)).astype(np.float32)

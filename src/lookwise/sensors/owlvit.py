"""OWL-ViT: an image as boxes, each with a vector that any query can be scored against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image

from lookwise.core.arrays import Floats, unit_length
from lookwise.sensors.checkpoints import Checkpoint, to_numpy, token_ids

DEFAULT_DETECTOR = "google/owlvit-base-patch32"
_QUERY_TOKENS = 16


@dataclass(frozen=True)
class Proposals:
    """One image's boxes (n, 4), as fractions of it, with what their logits are made from."""

    boxes: Floats
    vectors: Floats
    shift: Floats
    scale: Floats

    def logits(self, queries: Floats) -> Floats:
        """(boxes, queries), as the model's class head computes them."""
        # In torch, so that NumPy's threads do not spin on the cores that the next pass needs.
        cosines = (torch.from_numpy(self.vectors) @ torch.from_numpy(queries).T).numpy()
        return (cosines + self.shift) * self.scale


class OwlVit:
    def __init__(self, name: str = DEFAULT_DETECTOR) -> None:
        self.checkpoint = Checkpoint(name)

    @cached_property
    def _model(self) -> Any:
        from transformers import OwlViTForObjectDetection

        model = self.checkpoint.load(OwlViTForObjectDetection)
        # Half precision would move box corners by several pixels.
        model.box_head.float()
        model.class_head.float()
        return model

    @cached_property
    def _tokenizer(self) -> Any:
        return self.checkpoint.tokenizer()

    def propose(self, images: Sequence[Image.Image]) -> list[Proposals]:
        model = self._model
        with torch.inference_mode():
            pixels = self.checkpoint.pixels(images, model.config.vision_config.image_size)
            feature_map = model.image_embedder(pixel_values=pixels)[0].float()
            features = feature_map.flatten(1, 2)
            centres, sizes = model.box_predictor(features, feature_map).split(2, dim=-1)
            head = model.class_head
            columns = (
                to_numpy(torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1)),
                unit_length(to_numpy(head.dense0(features))),
                to_numpy(head.logit_shift(features)),
                to_numpy(head.elu(head.logit_scale(features)) + 1),
            )
        return [Proposals(*row) for row in zip(*columns, strict=True)]

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        model = self._model
        tokens = token_ids(self._tokenizer, sentences, _QUERY_TOKENS).to(model.device)
        with torch.inference_mode():
            pooled = model.owlvit.text_model(**tokens).pooler_output
            return unit_length(to_numpy(model.owlvit.text_projection(pooled))).astype(np.float32)

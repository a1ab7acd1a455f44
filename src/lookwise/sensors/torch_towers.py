"""The towers of SigLIP and OWL-ViT in PyTorch: for text, for GPUs, and for other checkpoints."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from lookwise.core.arrays import Floats, unit_length
from lookwise.sensors.checkpoints import Checkpoint
from lookwise.sensors.torch_models import TorchModel, to_numpy

_SENTENCE_TOKENS, _QUERY_TOKENS = 64, 16


class SiglipTowers:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self.vision = TorchModel(checkpoint, "SiglipVisionModel")
        self._text = TorchModel(checkpoint, "SiglipTextModel")

    @torch.inference_mode()
    def run(self, images: Sequence[Image.Image]) -> list[list[np.ndarray]]:
        module = self.vision.module
        squares = self._checkpoint.squares(images, module.config.image_size)
        pooled = module(pixel_values=self.vision.pixels(squares)).pooler_output
        return [[row] for row in to_numpy(pooled)]

    @torch.inference_mode()
    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        # The model was trained on lower case, padded to full length, with no attention mask.
        tokens = self._text.tokens([text.lower() for text in sentences], _SENTENCE_TOKENS)
        return unit_length(to_numpy(self._text.module(input_ids=tokens["input_ids"]).pooler_output))


class OwlVitTowers:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self.vision = TorchModel(checkpoint, "OwlViTForObjectDetection")

    @torch.inference_mode()
    def run(self, images: Sequence[Image.Image]) -> list[list[np.ndarray]]:
        module = self.vision.module
        # Half precision would move box corners by several pixels.
        module.box_head.float()
        head = module.class_head.float()
        squares = self._checkpoint.squares(images, module.config.vision_config.image_size)
        feature_map = module.image_embedder(pixel_values=self.vision.pixels(squares))[0].float()
        features = feature_map.flatten(1, 2)
        outputs = (
            module.box_predictor(features, feature_map),
            head.dense0(features),
            head.logit_shift(features),
            head.elu(head.logit_scale(features)) + 1,
        )
        return [list(row) for row in zip(*map(to_numpy, outputs), strict=True)]

    @torch.inference_mode()
    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        tokens, towers = self.vision.tokens(sentences, _QUERY_TOKENS), self.vision.module.owlvit
        pooled = towers.text_model(**tokens).pooler_output
        return unit_length(to_numpy(towers.text_projection(pooled)))

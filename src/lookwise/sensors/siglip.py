"""SigLIP and SigLIP 2: images and sentences as unit vectors in one space."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats, unit_length
from lookwise.core.errors import UsageError
from lookwise.sensors.checkpoints import Checkpoint
from lookwise.sensors.int8.towers import Int8Tower, int8_tower

if TYPE_CHECKING:
    from lookwise.sensors.torch_towers import SiglipTowers

DEFAULT_MODEL = "google/siglip2-base-patch16-224"


class Siglip:
    """Each tower loads when it is first used, so a default run never loads the text tower."""

    def __init__(self, name: str = DEFAULT_MODEL, plain: bool = False) -> None:
        """A `plain` model is transformers' own, as a baseline: nothing is quantised or merged."""
        self._plain = plain
        self.checkpoint = Checkpoint(name)
        kind = self.checkpoint.settings("config.json").get("model_type")
        if kind != "siglip":
            raise UsageError(
                f"{name} is a {kind} model. Use a SigLIP or SigLIP 2 of fixed resolution."
            )

    @cached_property
    def logit_scale(self) -> float:
        """What the model multiplies cosines by to get logits."""
        return float(np.exp(self.checkpoint.weight("logit_scale")).item())

    @cached_property
    def towers(self) -> "SiglipTowers":
        from lookwise.sensors.torch_towers import SiglipTowers

        return SiglipTowers(self.checkpoint)

    @cached_property
    def _vision(self) -> "Int8Tower | SiglipTowers":
        return (None if self._plain else int8_tower(self.checkpoint)) or self.towers

    def embed_images(self, images: Sequence[Image.Image]) -> Floats:
        return unit_length(np.array([pooled.ravel() for (pooled,) in self._vision.run(images)]))

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        return self.towers.embed_sentences(sentences)

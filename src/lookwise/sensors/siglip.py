"""SigLIP and SigLIP 2: images and sentences as unit vectors in one space."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats, unit_length
from lookwise.core.boxes import Box
from lookwise.core.errors import SensorError, UsageError
from lookwise.media.photos import Photo
from lookwise.runtime.sharing import shared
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

        return shared(SiglipTowers, self.checkpoint.version, self.checkpoint)

    @property
    def runs_alone(self) -> bool:
        """Whether an image to each core is fastest, as against a batch to all of them."""
        return isinstance(self._vision, Int8Tower)

    @cached_property
    def _vision(self) -> "Int8Tower | SiglipTowers":
        return (None if self._plain else int8_tower(self.checkpoint)) or self.towers

    def embed_images(self, images: Sequence[Image.Image]) -> Floats:
        vectors = np.array([pooled.ravel() for (pooled,) in self._vision.run(images)])
        if not np.isfinite(vectors).all():
            raise SensorError(f"{self.checkpoint.name} gave NaN. Try LOOKWISE_DTYPE=float32.")
        return unit_length(vectors)

    def embed_regions(self, views: Sequence[tuple[Photo, Box]]) -> Floats:
        """Each is kept with its photo, in half precision, so that a first run equals later ones."""
        keys = [self.key(region) for _, region in views]
        new = [
            (*view, key) for view, key in zip(views, keys, strict=True) if key not in view[0].kept
        ]
        images = [photo.crop(region) for photo, region, _ in new]
        for (photo, _, key), vector in zip(
            new, self.embed_images(images) if new else (), strict=True
        ):
            photo.kept[key] = vector.astype(np.float16).tobytes()
        rows = [photo.kept[key] for (photo, _), key in zip(views, keys, strict=True)]
        return np.array([np.frombuffer(row, np.float16) for row in rows], np.float32)

    def key(self, region: Box) -> str:
        return f"{self.checkpoint.version}{' plain' * self._plain} {region}"

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        return self.towers.embed_sentences(sentences)

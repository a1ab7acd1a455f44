"""OWL-ViT: an image as boxes, each with a vector that any query can be scored against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats, unit_length
from lookwise.runtime.sharing import shared
from lookwise.sensors.checkpoints import Checkpoint
from lookwise.sensors.int8.towers import Int8Tower, int8_tower

if TYPE_CHECKING:
    from lookwise.sensors.torch_towers import OwlVitTowers

DEFAULT_DETECTOR = "google/owlvit-base-patch32"


@dataclass(frozen=True)
class Proposals:
    """One image's boxes (n, 4), as fractions of it, with what their logits are made from."""

    boxes: Floats
    vectors: Floats
    shift: Floats
    scale: Floats

    def logits(self, queries: Floats) -> Floats:
        """(boxes, queries), as the model's class head computes them."""
        return (self.vectors @ queries.T + self.shift) * self.scale


class OwlVit:
    def __init__(self, name: str = DEFAULT_DETECTOR) -> None:
        self.checkpoint = Checkpoint(name)

    @cached_property
    def towers(self) -> "OwlVitTowers":
        from lookwise.sensors.torch_towers import OwlVitTowers

        return shared(OwlVitTowers, self.checkpoint.version, self.checkpoint)

    @cached_property
    def _vision(self) -> "Int8Tower | OwlVitTowers":
        return int8_tower(self.checkpoint) or self.towers

    def propose(self, images: Sequence[Image.Image]) -> list[Proposals]:
        return [
            Proposals(_corners(boxes), unit_length(vectors), shift, scale)
            for boxes, vectors, shift, scale in self._vision.run(images)
        ]

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        return self.towers.embed_sentences(sentences)


def _corners(boxes: Floats) -> Floats:
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    return np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)

"""A photo as each method sees it. What methods and classes share is computed once, if at all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Any, Protocol

import cv2
import numpy as np

from lookwise.core.arrays import Floats, Indices, best_first, unit_length
from lookwise.core.boxes import WHOLE_PHOTO, overlap, suppress
from lookwise.media.photos import Photo
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.siglip import Siglip
from lookwise.sensors.taught import descriptors
from lookwise.sensors.taught.parts import PartWindows, Pyramid, Shape

WORDS, PYRAMID, PARTS, TEXTURE, GIST, PROBE = (
    "words",
    "pyramid",
    "parts",
    "texture",
    "gist",
    "probe",
)
FOR_OBJECTS, FOR_SCENES = (WORDS, PYRAMID, PARTS, TEXTURE, PROBE), (WORDS, PYRAMID, GIST, PROBE)
DESCRIPTORS = {WORDS: ("sift", "opponent"), PYRAMID: ("sift",), TEXTURE: ("texture",)}
"""The local descriptors whose visual words a method counts."""

SIDE, _LEAST_SIDE = 400, 32
_MOST_REGIONS = 600
_CONTENDERS, _MOST_FOUND, _SAME_OBJECT = 150, 20, 0.3


class Windows(Protocol):
    """The boxes that a method considers in a photo. A score is weights times features."""

    @property
    def boxes(self) -> Floats: ...

    def scores(self, weights: Floats) -> Floats: ...

    def features(self, rows: Indices, weights: Floats | None) -> Floats: ...


@dataclass(frozen=True)
class _Described:
    boxes: Floats
    vectors: Floats

    def scores(self, weights: Floats) -> Floats:
        return self.vectors @ weights

    def features(self, rows: Indices, weights: Floats | None) -> Floats:
        return self.vectors[rows]


def best_windows(boxes: Floats, scores: Floats) -> Indices:
    rows = best_first(scores, _CONTENDERS)
    kept = suppress(scores[rows], overlap(boxes[rows], boxes[rows]) > _SAME_OBJECT)
    return rows[kept[:_MOST_FOUND]]


class Encoders:
    """What turns pixels into features. A pretrained model loads only if a probe asks for it."""

    def __init__(self, codebooks: Mapping[str, Floats], model: str) -> None:
        self.codebooks, self.model = codebooks, model

    @cached_property
    def siglip(self) -> Siglip:
        return Siglip(self.model)

    @cached_property
    def owlvit(self) -> OwlVit:
        return OwlVit()


def working_pixels(photo: Photo) -> np.ndarray:
    scale = SIDE / max(photo.image.size)
    width, height = (max(round(side * scale), _LEAST_SIDE) for side in photo.image.size)
    return np.asarray(photo.image.resize((width, height)))


class View:
    def __init__(self, photo: Photo, encoders: Encoders) -> None:
        self._photo, self._encoders = photo, encoders
        self._made: dict[str, Any] = {}

    def whole(self, method: str) -> Floats:
        if method == PROBE:
            return self._encoders.siglip.embed_regions([(self._photo, WHOLE_PHOTO)])[0]
        if method == GIST:
            return self._once(GIST, lambda: descriptors.gist(self._pixels))
        return self._counted(method, np.array([WHOLE_PHOTO]), (1, 2, 4))[0]

    def windows(self, method: str, shape: Shape) -> Windows:
        if method == PARTS:
            return PartWindows(self._once(PARTS, lambda: Pyramid(self._pixels)), shape)
        return self._once(f"{method} windows", lambda: self._described(method))

    def _described(self, method: str) -> _Described:
        if method == PROBE:
            (found,) = self._encoders.owlvit.propose([self._photo.image])
            # With these features, a probe can be any query of the model's own class head.
            return _Described(found.boxes, np.hstack([found.vectors, found.shift]) * found.scale)
        boxes = _selective_search(self._pixels) if method == WORDS else _sliding_windows()
        return _Described(boxes, self._counted(method, boxes, (1, 2)))

    @property
    def _pixels(self) -> np.ndarray:
        return self._once("pixels", lambda: working_pixels(self._photo))

    def _once(self, name: str, make: Callable[[], Any]) -> Any:
        if name not in self._made:
            self._made[name] = make()
        return self._made[name]

    def _counted(self, method: str, boxes: Floats, grids: tuple[int, ...]) -> Floats:
        """Roots of counts, whose product is the Hellinger kernel. Only a pyramid has `grids`."""
        counts = [
            unit_length(np.sqrt(word_counts(self._words(kind), size, boxes, grid)))
            for kind in DESCRIPTORS[method]
            for size in [len(self._encoders.codebooks[kind])]
            for grid in (grids if method == PYRAMID else (1,))
        ]
        return unit_length(np.hstack(counts))

    def _words(self, kind: str) -> Indices:
        def nearest() -> Indices:
            centres = self._encoders.codebooks[kind]
            fits = descriptors.LOCAL[kind](self._pixels) @ centres.T
            return (fits - (centres**2).sum(axis=1) / 2).argmax(axis=-1)

        return self._once(kind, nearest)


def word_counts(words: Indices, size: int, boxes: Floats, grid: int) -> Floats:
    """(boxes, grid² × size): how often each word is in each of a box's parts."""
    totals = np.zeros((words.shape[0] + 1, words.shape[1] + 1, size), np.int16)
    totals[1:, 1:] = (words[..., None] == np.arange(size)).cumsum(0, np.int16).cumsum(1, np.int16)
    xs, ys = (
        np.linspace(boxes[:, axis], boxes[:, axis + 2], grid + 1, axis=1) * cells
        for axis, cells in enumerate(words.shape[::-1])
    )
    corners = totals[np.rint(ys).astype(int)[:, :, None], np.rint(xs).astype(int)[:, None]]
    return np.diff(np.diff(corners, axis=1), axis=2).reshape(len(boxes), -1).astype(np.float32)


def _selective_search(pixels: np.ndarray) -> Floats:
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(np.ascontiguousarray(pixels[..., ::-1]))
    search.switchToSingleStrategy(100, 0.8)
    # It ranks its regions at random, so they are sorted afresh, the largest first.
    regions = np.unique(search.process(), axis=0)
    regions = regions[best_first(regions[:, 2:].prod(axis=1), _MOST_REGIONS)]
    corners = np.hstack([regions[:, :2], regions[:, :2] + regions[:, 2:]])
    return corners / np.tile(pixels.shape[1::-1], 2)


@cache
def _sliding_windows() -> Floats:
    boxes = []
    for side, aspect in product(1.5 ** np.arange(-4, 1), (0.7, 1, 1.4)):
        width, height = min(side * aspect, 1), min(side / aspect, 1)
        xs, ys = (np.linspace(0, 1 - s, round(2.5 * (1 - s) / s) + 1) for s in (width, height))
        boxes += [(x, y, x + width, y + height) for x, y in product(xs, ys)]
    return np.array(boxes)

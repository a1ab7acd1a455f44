"""Felzenszwalb et al.'s star model on HOG: a root filter, and four parts that may shift.

The parts have the root's resolution, and a class has one shape.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import cv2
import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.sensors.taught.descriptors import CELL, hog

Shape = tuple[int, int]
"""A root filter's rows and columns of blocks."""

_LONGEST_SIDE, _LEVELS_AN_OCTAVE, _BLOCKS, _PART = 560, 3, 30, 3
_SHIFTS = np.arange(-2, 3)
_OVERHANG = 1
_MARGIN = _OVERHANG + int(_SHIFTS.max())
# A shift's feature is its square times the first. The second keeps it from ever paying.
_STRAIN, _LEAST_STIFFNESS = -0.1, 0.05


def shape_for(aspect: float) -> Shape:
    """For objects that are so many times as wide as high."""
    rows = int(np.clip(round((_BLOCKS / aspect) ** 0.5), _PART, _BLOCKS // _PART))
    return rows, max(round(_BLOCKS / rows), _PART)


class Pyramid:
    """HOG at every scale, on one sheet with blank margins, so that a filter needs one pass."""

    def __init__(self, pixels: np.ndarray) -> None:
        cells = np.array(pixels.shape[1::-1]) * _LONGEST_SIDE / max(pixels.shape) / CELL
        levels: list[Floats] = []
        while not levels or cells.min() > _PART:
            size = CELL * np.maximum(cells.round().astype(int), 2)
            method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_LINEAR
            levels.append(hog(cv2.resize(pixels, size.tolist(), interpolation=method)))
            cells /= 2 ** (1 / _LEVELS_AN_OCTAVE)
        self.shapes = tuple(level.shape[:2] for level in levels)
        self.tops = tuple(accumulate((rows + _MARGIN for rows, _ in self.shapes), initial=_MARGIN))
        self.width = max(levels[0].shape[1], _BLOCKS // _PART) + _MARGIN
        sheet = np.zeros((self.tops[-1] + 1, self.width, levels[0].shape[2]), np.float32)
        for top, level in zip(self.tops, levels, strict=False):
            sheet[top : top + len(level), _MARGIN : _MARGIN + level.shape[1]] = level
        self.blocks = sheet.reshape(-1, sheet.shape[2])


@dataclass(frozen=True)
class PartWindows:
    """Every place of a root. Weights are the root's, the parts', then the stiffness of each."""

    pyramid: Pyramid
    shape: Shape

    @property
    def _places(self) -> tuple[Indices, Floats]:
        return _root_places(self.pyramid.shapes, self.pyramid.tops, self.pyramid.width, self.shape)

    @property
    def boxes(self) -> Floats:
        return self._places[1]

    def scores(self, weights: Floats) -> Floats:
        """With each part where it does best."""
        root, parts, stiffness = self._split(weights)
        starts = self._places[0]
        total = self._response(root, self.shape)[starts]
        for part, anchor, springs in zip(parts, self._anchors, stiffness, strict=True):
            best = self._response(part, (_PART, _PART))
            for step, spring in zip((self.pyramid.width, 1), springs, strict=True):
                still, best = best, best.copy()
                for shift in range(1, _SHIFTS.max() + 1):
                    strained, by = still + spring * _STRAIN * shift**2, step * shift
                    np.maximum(best[by:], strained[:-by], out=best[by:])
                    np.maximum(best[:-by], strained[by:], out=best[:-by])
            total += best[starts + anchor]
        return total

    def features(self, rows: Indices, weights: Floats | None) -> Floats:
        """The parts' places are latent: `weights` choose them, and with none they stay put."""
        blocks, starts = self.pyramid.blocks, self._places[0][rows]
        shifts = np.stack(np.meshgrid(_SHIFTS, _SHIFTS), axis=-1).reshape(-1, 2)
        taps, moves = self._taps((_PART, _PART)), shifts @ (self.pyramid.width, 1)
        strains = (_STRAIN * shifts**2).astype(np.float32)
        appearance, bends = [blocks[starts[:, None] + self._taps(self.shape)]], []
        for number, anchor in enumerate(self._anchors):
            patches = blocks[(starts + anchor)[:, None, None] + moves[:, None] + taps]
            fits = np.broadcast_to(strains.sum(axis=1), patches.shape[:2])
            if weights is not None:
                _, parts, stiffness = self._split(weights)
                fits = np.tensordot(patches, parts[number]) + strains @ stiffness[number]
            best = fits.argmax(axis=1)
            appearance.append(patches[np.arange(len(rows)), best])
            bends.append(strains[best])
        seen = np.concatenate(appearance, axis=1)
        return np.hstack([seen.reshape(len(rows), seen.shape[1] * seen.shape[2]), *bends])

    @property
    def _anchors(self) -> list[int]:
        down, across = (side - _PART for side in self.shape)
        return [y * self.pyramid.width + x for y in (0, down) for x in (0, across)]

    def _taps(self, shape: Shape) -> Indices:
        return (np.arange(shape[0])[:, None] * self.pyramid.width + np.arange(shape[1])).ravel()

    def _split(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        filters, depth = weights[:-8], self.pyramid.blocks.shape[1]
        root, parts = np.split(filters.reshape(-1, depth), [self.shape[0] * self.shape[1]])
        stiffness = np.maximum(weights[-8:], _LEAST_STIFFNESS).reshape(4, 2)
        return root, parts.reshape(4, -1, depth), stiffness

    def _response(self, filters: Floats, shape: Shape) -> Floats:
        total = np.zeros(len(self.pyramid.blocks), np.float32)
        for products, tap in zip(filters @ self.pyramid.blocks.T, self._taps(shape), strict=True):
            total[: len(total) - tap] += products[tap:]
        return total


@lru_cache(maxsize=256)
def _root_places(
    levels: tuple[Shape, ...], tops: tuple[int, ...], sheet_width: int, shape: Shape
) -> tuple[Indices, Floats]:
    """Each window's first block on the sheet, and its box. Photos of one size share them."""
    (height, width), found = shape, []
    for top, (rows, columns) in zip(tops, levels, strict=False):
        counts = np.array([rows - height, columns - width]) + 2 * _OVERHANG + 1
        y, x = np.indices(counts.clip(0)).reshape(2, -1) - _OVERHANG
        corners = np.column_stack([x, y, x + width, y + height]) + 0.5
        found.append(
            ((top + y) * sheet_width + _MARGIN + x, corners / ([columns + 1, rows + 1] * 2))
        )
    starts, boxes = map(np.concatenate, zip(*found, strict=True))
    return starts, boxes.clip(0, 1).astype(np.float32)

"""Boxes as (left, top, right, bottom) corners."""

import numpy as np

from lookwise.core.arrays import Floats, Indices

Box = tuple[float, float, float, float]
"""Fractions of the upright photo's width and height."""

PixelBox = tuple[int, int, int, int]

Size = tuple[int, int]
"""Width and height in pixels."""

WHOLE_PHOTO: Box = (0.0, 0.0, 1.0, 1.0)


def as_box(corners: Floats) -> Box:
    left, top, right, bottom = corners.tolist()
    return left, top, right, bottom


def area(boxes: Floats) -> Floats:
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return sides[..., 0] * sides[..., 1]


def intersection(first: Floats, second: Floats) -> Floats:
    """Shared area of (n, 4) and (m, 4) boxes, as (n, m)."""
    width, height = (
        np.minimum.outer(first[:, axis + 2], second[:, axis + 2])
        - np.maximum.outer(first[:, axis], second[:, axis])
        for axis in (0, 1)
    )
    return np.maximum(width, 0) * np.maximum(height, 0)


def overlap(first: Floats, second: Floats) -> Floats:
    """Intersection over union, as (n, m)."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first)[:, None] + area(second)[None, :] - shared, 1e-12)


def containment(inner: Floats, outer: Floats) -> Floats:
    """The share of each inner box that lies in each outer box, as (n, m)."""
    return intersection(inner, outer) / np.maximum(area(inner)[:, None], 1e-12)


def suppress(scores: Floats, duplicates: np.ndarray) -> Indices:
    """Greedy suppression, best first. `duplicates[i, j]` says that keeping i removes j."""
    removed = np.zeros(len(scores), bool)
    kept = []
    for index in np.argsort(-scores, kind="stable"):
        if not removed[index]:
            kept.append(index)
            removed |= duplicates[index]
    return np.array(kept, np.intp)


def matches(found: Floats, truth: Floats) -> np.ndarray:
    """Which of the found boxes, best first, overlap by half a true one that is not yet taken."""
    overlaps, is_right = overlap(found, truth), np.zeros(len(found), bool)
    for at, row in enumerate(overlaps):
        if row.max(initial=0) >= 0.5:
            is_right[at] = True
            overlaps[:, row.argmax()] = 0
    return is_right


def from_region(boxes: Floats, region: Box) -> Floats:
    """Boxes given as fractions of `region`, as fractions of the photo."""
    left, top, right, bottom = region
    return boxes * np.tile([right - left, bottom - top], 2) + np.tile([left, top], 2)


def to_pixels(box: Box, width: int, height: int) -> PixelBox:
    """Whole pixels inside the photo, at least one wide and high."""
    left = min(max(round(box[0] * width), 0), width - 1)
    top = min(max(round(box[1] * height), 0), height - 1)
    right = min(max(round(box[2] * width), left + 1), width)
    bottom = min(max(round(box[3] * height), top + 1), height)
    return left, top, right, bottom


def from_pixels(box: PixelBox, width: int, height: int) -> Box:
    return box[0] / width, box[1] / height, box[2] / width, box[3] / height

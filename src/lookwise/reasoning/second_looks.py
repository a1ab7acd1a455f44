"""Looks that a photo may do without: where they go, and what they promise for their cost."""

from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, best_first
from lookwise.core.boxes import Box, Size, as_box
from lookwise.core.looks import DETECTOR, Look
from lookwise.reasoning.information import Questions

# In passes of the image-text model, as measured on a CPU.
_DETECTOR_COST = 4.5
# How often a second look, taken alone, picks the right one of two close leaders.
_RELIABILITY = 0.7
# The bits that a pass must promise when one can be spared. About a fifth of photos pay it.
_PRICE = 0.075
_ZOOM = 0.7


@dataclass(frozen=True)
class Offer:
    """A look, the question that it would serve, and the bits that it is expected to give."""

    look: Look
    serves: str
    where: str
    bits: float

    @property
    def worth(self) -> float:
        return self.bits / (_DETECTOR_COST if self.look.sensor == DETECTOR else 1)


def price(spare_looks: int) -> float:
    """The larger the budget, the less a look must promise."""
    return _PRICE / max(spare_looks, 1) ** 1.5


def promise(probabilities: Floats, taken: int) -> float:
    """The information in a noisy vote between the two leaders, if one of them is right.

    Zooms overlap, so each one `taken` halves what the next can add.
    """
    leaders = probabilities[best_first(probabilities, 2)]
    if len(leaders) < 2 or not leaders.all():
        return 0.0
    vote = np.array([[_RELIABILITY, 1 - _RELIABILITY], [1 - _RELIABILITY, _RELIABILITY]])
    bits = Questions(np.eye(2)[:, None], vote).gains(leaders / leaders.sum())[0]
    return float(leaders.sum() * bits / 2**taken)


def band_zooms(height: float) -> list[Box]:
    """Windows on the band around a height: its middle, then its right and left ends."""
    top = float(np.clip(height - _ZOOM / 2, 0, 1 - _ZOOM))
    spans = ((0.5 - _ZOOM / 2, 0.5 + _ZOOM / 2), (0.4, 1.0), (0.0, 0.6))
    return [(left, top, right, top + _ZOOM) for left, right in spans]


def middle_zooms(size: Size) -> list[Box]:
    """Without a box, the person that a photo is of is taken to be in its middle."""
    centre = np.array(size) * (0.5, 0.45)
    side = min(*size, 0.8 * max(size))
    return [_window(centre, side / 2, size), _window(centre, 0.35 * side, size)]


def person_zoom(person: Box, size: Size) -> Box:
    """A square with room for what the person holds or rides."""
    start, end = np.array(person[:2]) * size, np.array(person[2:]) * size
    return _window(
        (start + end) / 2, np.maximum(0.7 * (end - start), 0.4 * (end - start).max()), size
    )


def object_zoom(box: Box, size: Size) -> Box:
    """The box with a margin, and not so thin or small that the model makes nothing of it."""
    start, end = np.array(box[:2]) * size, np.array(box[2:]) * size
    reach = np.maximum(0.6 * (end - start), max(0.35 * (end - start).max(), 0.03 * min(size)))
    return _window((start + end) / 2, reach, size)


def hands_zoom(person: Box, size: Size) -> Box:
    """Hands at work are between the head and the hips."""
    start, end = np.array(person[:2]) * size, np.array(person[2:]) * size
    return _window(start + (end - start) * (0.5, 0.42), ((end - start) * (0.55, 0.36)).max(), size)


def _window(centre: Floats, reach: Floats | float, size: Size) -> Box:
    return as_box(np.clip(np.concatenate([(centre - reach) / size, (centre + reach) / size]), 0, 1))

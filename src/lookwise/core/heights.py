"""Vertical positions: a box's centre as one of a few bands, from the top of the view down."""

import numpy as np

from lookwise.core.arrays import Floats, normalized
from lookwise.core.boxes import Box

BANDS = 6
CENTRES = (np.arange(BANDS) + 0.5) / BANDS


def height_of(box: Box) -> float:
    return (box[1] + box[3]) / 2


def band_of(height: float) -> int:
    return min(max(int(height * BANDS), 0), BANDS - 1)


def around(height: float, spread: float) -> Floats:
    """A bell over the bands."""
    return normalized(np.exp(-(((CENTRES - height) / spread) ** 2) / 2))

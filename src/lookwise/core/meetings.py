"""How often two labels meet in an image: text's opinion, revised by counts."""

import numpy as np

from lookwise.core.arrays import Floats

# How many meetings of a pair the text's opinion is worth.
_MEETINGS_OF_TEXT = 1.0


def revised_lift(met: Floats, expected: Floats, text_lift: Floats) -> Floats:
    """The log of how much more often two labels meet than by chance: text, revised by counts.

    Meetings are Poisson, and their rate has a gamma prior whose mean is the text's lift.
    """
    return np.log((met + _MEETINGS_OF_TEXT) / (expected + _MEETINGS_OF_TEXT * np.exp(-text_lift)))


def by_chance(met: Floats) -> Floats:
    """How often each pair would meet if labels kept their number of companions, but not which."""
    return np.outer(met.sum(axis=1), met.sum(axis=0)) / max(met.sum(), 1)

"""The quantities of an activity, the attributes of each, and what it costs to measure them."""

from dataclasses import dataclass

from lookwise.core.arrays import Floats
from lookwise.core.looks import Glance

SCENE, HANDLED, TOOL, MOTION = "scene", "object", "tool", "motion"

PREPARATIONS = {"flow": 8.0, "grips": 20.0}
"""The cost of what attributes share, in passes of the image-text model."""


@dataclass(frozen=True)
class Attribute:
    quantity: str
    name: str
    unit: str
    cost: float
    needs: tuple[str, ...] = ()


ATTRIBUTES = (
    Attribute(SCENE, "appearance", "", 4),
    Attribute(HANDLED, "close-up", "", 4, ("flow",)),
    Attribute(TOOL, "colour", "° of hue", 0.1, ("flow", "grips")),
    Attribute(TOOL, "texture", " greys", 0.3, ("flow", "grips")),
    Attribute(TOOL, "elongation", " to 1", 0.1, ("flow", "grips")),
    Attribute(TOOL, "convexity", "", 0.1, ("flow", "grips")),
    Attribute(MOTION, "frequency", " Hz", 0.1, ("flow",)),
    Attribute(MOTION, "variation", "", 0.1, ("flow",)),
    Attribute(MOTION, "spectrum", " Hz", 0.1, ("flow",)),
    Attribute(MOTION, "duration", " s", 0.1, ("flow",)),
)
SEEN = 2
"""The first so many are answered by the image-text model, and need no teaching."""

Reading = Glance | Floats | None
"""An attribute's answer. A vector starts with the figure to show, and None is "can't tell"."""

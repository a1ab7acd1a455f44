"""Looks, the sensors that take them, the steppers that propose them, and what they return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Protocol, TypeVar

import numpy as np

from lookwise.core.arrays import Floats, Indices, normalized
from lookwise.core.boxes import WHOLE_PHOTO, Box

IMAGE_TEXT, DETECTOR, LANGUAGE = "image-text", "detector", "language"
OBJECT, CLIP, TAUGHT = "object", "clip", "taught"

Subject_contra = TypeVar("Subject_contra", contravariant=True)


@dataclass(frozen=True)
class Look:
    """One sensor on one region. It returns many answers at once, which are free from then on."""

    sensor: str
    region: Box = WHOLE_PHOTO
    about: int | None = None
    """For a sensor that answers one question at a time, that question's number."""


class Sensor(Protocol[Subject_contra]):
    def look(self, views: Sequence[tuple[Subject_contra, Look]]) -> Sequence[Any]:
        """One set of answers for each subject and look."""
        ...


class Stepper(Protocol):
    """A dialogue: pure, with no sensor of its own."""

    def next_look(self) -> Look | None:
        """None when the dialogue is over."""
        ...

    def take(self, look: Look, answers: Any) -> None: ...


@dataclass(frozen=True)
class Glance:
    """The image-text model's answers about one region.

    Scores are logits less the log-sum-exp of the default vocabulary's, so a label's score does not
    depend on the other labels that were asked about. 0 means "as good as all of the defaults".
    """

    scenes: Floats
    default_scenes: Floats
    objects: Floats
    default_objects: Floats
    phrases: Callable[[Indices], Floats]
    """Scores for some of the actions. It is a call, since a phrase may not be embedded yet."""
    person: float
    """The log-odds that someone is in view."""
    posing: float
    """How much more this looks like someone who poses than like someone who is busy."""
    legible: float
    """The probability that this shows anything, and is not blank, dark or noise."""
    embedding: Floats
    """The region's unit vector, with a 1 appended."""


def blended(whole: Glance, zooms: Sequence[Glance], weight: float) -> Glance:
    """The mean scores, with the zooms together counting `weight` times the root of their number.

    A zoom on a blank wall says nothing, so each counts only as far as it is legible.
    """
    if not zooms:
        return whole
    glances = [whole, *zooms]
    shares = np.array([1, *(zoom.legible * weight / len(zooms) ** 0.5 for zoom in zooms)])

    def mean(read: Callable[[Glance], Any]) -> Any:
        return normalized(shares).astype(np.float32) @ np.array([read(each) for each in glances])

    scores = ["scenes", "default_scenes", "objects", "default_objects", "posing", "embedding"]
    return replace(
        whole,
        phrases=lambda actions: mean(lambda glance: glance.phrases(actions)),
        **{name: mean(attrgetter(name)) for name in scores},
    )


@dataclass(frozen=True)
class Detections:
    """The detector's answers, as parallel arrays. Labels index the objects asked about."""

    boxes: Floats
    labels: Indices
    logits: Floats
    margins: Floats
    """How far each logit falls short of the best default object's on the same box; at most 0."""

"""The sensor that answers about one attribute of a clip at a time."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats, unit_length
from lookwise.core.attributes import ATTRIBUTES, HANDLED, SCENE, TOOL, Attribute, Reading
from lookwise.core.looks import Look
from lookwise.media.video import without_bars
from lookwise.sensors.image_text import ImageTextSensor
from lookwise.sensors.motion import attributes
from lookwise.sensors.motion.clips import Clip

_FRAMES, _SIDE = 4, 360
# A close-up's side: so many times the moving region's, and at least this share of the frame's.
_MARGIN, _LEAST_VIEW = 1.6, 0.45


class ClipSensor:
    def __init__(self, image_text: ImageTextSensor) -> None:
        self._image_text = image_text

    def look(self, views: Sequence[tuple[Clip, Look]]) -> list[Reading]:
        return [self.read(clip, ATTRIBUTES[look.about or 0]) for clip, look in views]

    def read(self, clip: Clip, attribute: Attribute) -> Reading:
        if attribute.quantity == TOOL:
            return attributes.of_tool(attributes.TOOL[attribute.name], clip.grips)
        if attribute.quantity not in (SCENE, HANDLED):
            return attributes.of_motion(attributes.MOTION[attribute.name], clip.motion)
        images = _spread_frames(clip) if attribute.quantity == SCENE else _close_ups(clip)
        glances = [glance for glance in self._image_text.look_at(images) if glance.legible > 0.5]
        if not glances:
            return None
        mean: Floats = np.mean([glance.embedding[:-1] for glance in glances], axis=0)
        return self._image_text.glance(unit_length(mean))


def _spread_frames(clip: Clip) -> list[Image.Image]:
    times = (np.arange(_FRAMES) + 0.5) / _FRAMES * clip.video.duration
    return [Image.fromarray(without_bars(clip.video.frame_at(t).pixels(_SIDE))) for t in times]


def _close_ups(clip: Clip) -> list[Image.Image]:
    """Squares around what moves, at the moments when it moves most."""
    images = []
    for time, _ in clip.busiest(_FRAMES):
        image = Image.fromarray(clip.video.frame_at(time).pixels(2 * _SIDE))
        start, end = np.reshape(clip.motion.region_at(time), (2, 2)) * image.size
        side = np.clip(
            _MARGIN * (end - start).max(), _LEAST_VIEW * min(image.size), min(image.size)
        )
        left, top = np.clip((start + end - side) / 2, 0, np.array(image.size) - side)
        images.append(image.crop((left, top, left + side, top + side)))
    return images

"""Synthetic clips of Yu et al.'s five craft actions, whose tools and motions are known exactly."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from lookwise.core.arrays import Floats
from lookwise.sensors.motion.attributes import duration, elongation, frequency, of_motion, of_tool
from lookwise.sensors.motion.clips import Clip
from lookwise.sensors.motion.hands import SIDE, Ellipse

SKIN_TONES = (
    (246, 216, 196),
    (232, 190, 160),
    (205, 155, 115),
    (160, 110, 75),
    (110, 72, 50),
    (62, 42, 32),
)
SECONDS, _START = 5.0, 0.6
_OVERSAMPLED = 3


@dataclass(frozen=True)
class Craft:
    """Lengths are in heights of the frame. The hand swings by `reach` along `heading` degrees."""

    colour: tuple[int, int, int]
    length: float
    width: float
    frequency: float
    duration: float
    reach: float
    heading: float


CRAFTS = {
    "colouring": Craft((200, 30, 120), 0.34, 0.060, 3.0, 3.6, 0.035, 20),
    "drawing": Craft((30, 60, 170), 0.44, 0.040, 1.2, 3.4, 0.070, 60),
    "cutting": Craft((90, 100, 115), 0.36, 0.100, 2.0, 3.0, 0.040, 100),
    "painting": Craft((20, 140, 70), 0.52, 0.055, 0.8, 3.8, 0.110, 0),
    "gluing": Craft((120, 60, 190), 0.32, 0.120, 1.5, 2.0, 0.050, 150),
}


@dataclass(frozen=True)
class Take:
    """One filming of a craft: whose hand, at what angle, and how the camera drifts."""

    craft: Craft
    skin: int = 0
    angle: float = 60.0
    pan: float = 0.0
    seed: int = 0

    def tool_at(self, time: float, height: int) -> Ellipse:
        """The ellipse with the same moments as the tool, in the pixels of a frame this high."""
        x, y = (self._hand(time) - self._camera(time)) * height - 0.5
        stretch = 2 / 3**0.5 * height
        return Ellipse(x, y, self.craft.length * stretch, self.craft.width * stretch, self.angle)

    def write(self, path: Path, height: int, rate: int) -> None:
        width, table = height * 4 // 3, self._table(height)
        with av.open(str(path), "w") as container:
            stream = container.add_stream(
                "libx264", Fraction(rate), {"crf": "18", "preset": "veryfast"}
            )
            stream.codec_context.width, stream.codec_context.height = width, height
            for number in range(round(SECONDS * rate)):
                frame = self._frame(number / rate, table, width, height)
                container.mux(stream.encode(av.VideoFrame.from_image(frame)))
            container.mux(stream.encode())

    def _hand(self, time: float) -> Floats:
        craft, turn = self.craft, np.radians(self.craft.heading)
        swing = np.sin(2 * np.pi * craft.frequency * np.clip(time - _START, 0, craft.duration))
        return np.array([0.76, 0.5]) + craft.reach * swing * np.array([np.cos(turn), np.sin(turn)])

    def _camera(self, time: float) -> Floats:
        return np.array([0.1 + self.pan * (time - SECONDS / 2), 0.05])

    def _table(self, height: int) -> Image.Image:
        """Mottled cloth with a sheet of paper on it."""
        random = np.random.default_rng(self.seed)
        mottles = (random.normal(0, 16, (44, 64, 1)) + np.array([150, 175, 185])).astype(np.uint8)
        table = Image.fromarray(mottles).resize(
            (round(1.6 * height), round(1.1 * height)), Image.Resampling.BICUBIC
        )
        ImageDraw.Draw(table).rectangle(
            [v * height for v in (0.45, 0.25, 1.05, 0.8)], (238, 240, 244)
        )
        return table.filter(ImageFilter.GaussianBlur(height / 480))

    def _frame(self, time: float, table: Image.Image, width: int, height: int) -> Image.Image:
        left, top = self._camera(time) * height
        frame = table.resize((width, height), box=(left, top, left + width, top + height))
        layer = Image.new("RGBA", (width * _OVERSAMPLED, height * _OVERSAMPLED))
        pen, scale, turn = ImageDraw.Draw(layer), height * _OVERSAMPLED, np.radians(self.angle)
        axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])

        def fill(points: Floats, colour: tuple[int, ...]) -> None:
            centre = self._hand(time) - self._camera(time)
            pen.polygon(((centre + points @ axes) * scale).ravel().tolist(), colour)

        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
        circle = np.column_stack([f(np.linspace(0, 2 * np.pi, 32)) for f in (np.cos, np.sin)])
        skin = SKIN_TONES[self.skin]
        fill(corners * (0.11, 1.0) + (0, -0.62), skin)
        fill(circle * (0.075, 0.085) + (0, -0.1), skin)
        fill(corners * (self.craft.length, self.craft.width), self.craft.colour)
        for finger in (-1, 0, 1):
            shade = tuple(round(channel * (0.9 + 0.05 * finger)) for channel in skin)
            fill(circle * (0.02, 0.04 + self.craft.width / 2) + (0.036 * finger, -0.01), shade)
        layer = layer.reduce(_OVERSAMPLED)
        frame.paste(layer, mask=layer)
        return frame


def craft_errors(take: Take, clip: Clip) -> dict[str, float]:
    """How far what is measured is from the truth, as shares of it; 1 for "can't tell".

    The ellipse's is the worst of its two axes, its centre over its length, and its turn over 90°.
    """
    ellipses = []
    for grip in clip.grips:
        if found := grip.ellipse:
            truth = take.tool_at(grip.time, SIDE)
            shift = np.hypot(found.x - truth.x, found.y - truth.y) / truth.length
            turn = abs((found.angle - truth.angle + 90) % 180 - 90) / 90
            sizes = (abs(found.length / truth.length - 1), abs(found.width / truth.width - 1))
            ellipses.append(max(shift, turn, *sizes))
    craft = take.craft
    measured = {
        "elongation": (of_tool(elongation, clip.grips), craft.length / craft.width),
        "frequency": (of_motion(frequency, clip.motion), craft.frequency),
        "duration": (of_motion(duration, clip.motion), craft.duration),
    }
    errors = {
        name: 1.0 if x is None else abs(x[0] / truth - 1) for name, (x, truth) in measured.items()
    }
    return {"ellipse": float(np.median(ellipses or [1]))} | errors

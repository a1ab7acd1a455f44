"""Yu et al.'s eight attributes, in units that depend on neither frame rate nor resolution.

Each is a vector whose first number is the one that a person is told. None is "can't tell".
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import cv2
import numpy as np
import pywt

from lookwise.core.arrays import Floats, normalized
from lookwise.sensors.motion.flow import Motion
from lookwise.sensors.motion.hands import Grip, hull_of

_RATE, _SLOWEST, _FASTEST = 30, 0.3, 7.0
_OCTAVES = (0.0, 0.6, 1.2, 2.4, 4.8)
# Motion counts from this share of the clip's fast speeds, and a shorter rest than this is a turn.
_ACTIVE, _TURN = 0.2, 0.5
_LEAST_SPEED = 0.01


def colour(grip: Grip) -> Floats:
    """The tool's hue in degrees, then its mean CIELAB colour."""
    lab = cv2.cvtColor(grip.pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[grip.tool].mean(
        axis=0
    )
    return np.array([np.degrees(np.arctan2(lab[2], lab[1])) % 360, *lab])


def texture(grip: Grip) -> Floats:
    """The strength of Haar wavelets in the tool, in greys: overall, then at two scales."""
    assert grip.tool is not None
    inside = cv2.erode(grip.tool.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    image, mask = (
        np.pad(a, [(0, -n % 4) for n in grip.tool.shape])
        for a in (grip.pixels.mean(axis=2), inside if inside.any() else grip.tool)
    )
    levels = pywt.swt2(image, "haar", 2, trim_approx=True, norm=True)[1:]
    strengths = [np.sqrt(np.square(details)[:, mask].sum(axis=0).mean()) for details in levels]
    return np.array([np.mean(strengths), *np.log1p(strengths)])


def elongation(grip: Grip) -> Floats:
    """The ellipse's length over its width."""
    assert grip.ellipse is not None
    ratio = grip.ellipse.length / max(grip.ellipse.width, 1)
    return np.array([ratio, np.log(max(ratio, 1))])


def convexity(grip: Grip) -> Floats:
    """How much of its convex hull the tool fills, of the part that the hand does not hide."""
    assert grip.tool is not None
    return np.array([grip.tool.sum() / (hull_of(grip.tool) & ~grip.hand).sum()] * 2)


def of_tool(attribute: Callable[[Grip], Floats], grips: Sequence[Grip]) -> Floats | None:
    values = [attribute(grip) for grip in grips if grip.tool is not None]
    return np.median(values, axis=0) if values else None


def _active(motion: Motion) -> np.ndarray:
    """Which moments are part of the movement."""
    speeds = motion.speeds
    moving = np.flatnonzero(speeds > max(_ACTIVE * float(np.quantile(speeds, 0.9)), _LEAST_SPEED))
    is_active = np.zeros(len(speeds), bool)
    for start, end in pairwise(moving):
        is_active[start : end + 1] |= motion.times[end] - motion.times[start] < _TURN
    return is_active


def _power(motion: Motion) -> tuple[Floats, Floats]:
    """Hertz, and the power of the velocity at each, over the span of the movement."""
    active = motion.times[_active(motion)]
    times = np.arange(active[0], active[-1], 1 / _RATE)
    even = np.array([np.interp(times, motion.times, axis) for axis in motion.velocities.T])
    even = (even - even.mean(axis=1, keepdims=True)) * np.hanning(len(times) + 2)[1:-1]
    hertz, power = (
        np.fft.rfftfreq(4096, 1 / _RATE),
        (np.abs(np.fft.rfft(even, 4096)) ** 2).sum(axis=0),
    )
    is_kept = (hertz >= _SLOWEST) & (hertz <= _FASTEST)
    return hertz[is_kept], normalized(power[is_kept] + 1e-12)


def frequency(motion: Motion) -> Floats:
    """The strongest rhythm, in hertz."""
    hertz, power = _power(motion)
    return np.array([hertz[power.argmax()], np.log(hertz[power.argmax()])])


def variation(motion: Motion) -> Floats:
    """The speed's spread over its mean; then how straight, upright and fast the motion is."""
    is_active = _active(motion)
    speeds, velocities = motion.speeds[is_active], motion.velocities[is_active]
    spread, heading = (
        speeds.std() / speeds.mean(),
        np.hypot(*velocities.mean(axis=0)) / speeds.mean(),
    )
    upright = np.abs(velocities[:, 1]).mean() / speeds.mean()
    paces = np.log([speeds.mean(), motion.camera.mean() + _LEAST_SPEED])
    return np.array([spread, spread, heading, upright, *paces])


def spectrum(motion: Motion) -> Floats:
    """The mean frequency, in hertz; then each octave's share of the power, as its root."""
    hertz, power = _power(motion)
    return np.array(
        [hertz @ power, *np.sqrt(np.add.reduceat(power, np.searchsorted(hertz, _OCTAVES)))]
    )


def duration(motion: Motion) -> Floats:
    """The seconds for which something moves."""
    seconds = np.gradient(motion.times)[_active(motion)].sum()
    return np.array([seconds, np.log(seconds)])


def of_motion(attribute: Callable[[Motion], Floats], motion: Motion) -> Floats | None:
    return attribute(motion) if len(motion.times) > 3 and _active(motion).sum() > 3 else None


TOOL = {"colour": colour, "texture": texture, "elongation": elongation, "convexity": convexity}
MOTION = {
    "frequency": frequency,
    "variation": variation,
    "spectrum": spectrum,
    "duration": duration,
}

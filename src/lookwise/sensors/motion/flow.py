"""Optical flow with the camera's own motion taken out, and a clip's motion over time."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.boxes import WHOLE_PHOTO, Box, as_box
from lookwise.media.video import Frame

_SIDE = 120
_GRID, _CAMERA_ERROR = 6, 0.4
# Flow below this many pixels a frame is noise, and a change of this many greys no change.
_STILL, _UNCHANGED = 0.15, 6
_FEWEST_PIXELS, _JITTER = 12, np.float32(0.12)
_CUT = 45


@dataclass(frozen=True)
class Motion:
    """`velocities` are of what moves most, in short sides of the frame a second, at `times`.

    `regions` are where it is, and `camera` is how fast the whole view moves.
    """

    times: Floats
    velocities: Floats
    regions: Floats
    camera: Floats

    @property
    def speeds(self) -> Floats:
        return np.hypot(*self.velocities.T)

    def region_at(self, time: float) -> Box:
        """Where things move within half a second of a time."""
        weights = self.speeds * (np.abs(self.times - time) < 0.5)
        return as_box(weights @ self.regions / weights.sum()) if weights.any() else WHOLE_PHOTO


def own_flow(first: np.ndarray, second: np.ndarray, preset: int) -> tuple[Floats, Floats, Floats]:
    """From two grey frames: the flow less the camera's, the camera's, and the change it leaves.

    The camera's is the affine map that most of the textured points agree on.
    """
    finder = cv2.DISOpticalFlow.create(preset)
    finder.setFinestScale(0)
    flow = finder.calc(first, second, np.zeros((*first.shape, 2), np.float32))
    grid = np.indices(first.shape, np.float32)[::-1].transpose(1, 2, 0)
    texture = cv2.cornerMinEigenVal(first, 7)[::_GRID, ::_GRID].ravel()
    points, moves = (array[::_GRID, ::_GRID].reshape(-1, 2) for array in (grid, flow))
    kept = texture >= np.quantile(texture, 0.3)
    affine, _ = cv2.estimateAffine2D(
        points[kept], (points + moves)[kept], ransacReprojThreshold=_CAMERA_ERROR
    )
    moved = grid if affine is None else cv2.transform(np.ascontiguousarray(grid), affine)

    # Warping by part of a pixel blurs a fine grain, which would then pass for a change.
    soft, softer = (cv2.GaussianBlur(frame, (3, 3), 0) for frame in (first, second))

    def change(to: np.ndarray) -> Floats:
        warped = cv2.remap(softer, to, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.absdiff(soft, warped).astype(np.float32)

    by_camera, by_flow = change(moved), change(np.ascontiguousarray(grid + flow))
    is_inside = ((moved >= 0) & (moved <= np.array(first.shape[::-1]) - 1)).all(axis=-1)
    # An edge changes a little under any camera, and then the flow explains it no better.
    edges = cv2.morphologyEx(first, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_explained = cv2.blur(by_flow, (5, 5)) < 0.7 * cv2.blur(by_camera, (5, 5))
    return (
        flow - (moved - grid),
        moved - grid,
        np.maximum(by_camera - _JITTER * edges, 0) * is_inside * is_explained,
    )


def grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def follow_motion(frames: Iterable[Frame]) -> Motion:
    rows, before, since = [], None, 0.0
    for frame in frames:
        now = grey(frame.pixels(_SIDE))
        if before is not None and before.shape == now.shape and min(now.shape) >= 32:
            flow, camera, change = own_flow(before, now, cv2.DISOPTICAL_FLOW_PRESET_FAST)
            scale = (
                0
                if cv2.absdiff(before, now).mean() > _CUT
                else 1 / (frame.time - since) / min(now.shape)
            )
            velocity, region = _mover(flow, change)
            shift = np.hypot(*camera[::_GRID, ::_GRID].T).mean()
            rows.append([(since + frame.time) / 2, *scale * velocity, *region, scale * shift])
        before, since = now, frame.time
    table = np.array(rows, float).reshape(-1, 8)
    return Motion(table[:, 0], table[:, 1:3], table[:, 3:7], table[:, 7])


def _mover(flow: Floats, change: Floats) -> tuple[Floats, Box]:
    """Flow counts only where the picture changed, since on a blank wall it is a guess."""
    speed = np.hypot(flow[..., 0], flow[..., 1])
    energy = cv2.blur(speed * (speed > _STILL) * (change > _UNCHANGED), (11, 11))
    if energy.max() < 0.1 * _STILL or (change > _UNCHANGED).sum() < _FEWEST_PIXELS:
        return np.zeros(2), WHOLE_PHOTO
    count, parts, stats, _ = cv2.connectedComponentsWithStats(
        (energy > 0.2 * energy.max()).astype(np.uint8)
    )
    best = np.bincount(parts.ravel(), energy.ravel(), count)[1:].argmax() + 1
    inside = (parts == best) & (change > _UNCHANGED)
    left, top, width, height, _ = stats[best]
    box = np.array([left, top, left + width, top + height]) / np.tile(speed.shape[::-1], 2)
    return np.median(flow[inside], axis=0) if inside.any() else np.zeros(2), as_box(box)

"""Choose which frames of a video to look at: one a second, and one after each cut."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lookwise.media.video import Frame, Video, without_bars

LOOKS_A_SECOND = 1
_CHECKS_A_SECOND, _THUMBNAIL, _SIDE = 10, 32, 240
# A cut changes the picture by so many greys, and by so many times what the moments before did.
_CUT, _SUDDEN = 22, 3.0
_SHORTEST_SHOT = 0.35
_UNCHANGED = 4


@dataclass(frozen=True)
class Sample:
    """`pixels` is None if the picture is as it was at the last sample that has them."""

    time: float
    follows_cut: bool
    pixels: np.ndarray | None
    size: tuple[int, int]


def samples(video: Video) -> Iterator[Sample]:
    before = looked_at = np.zeros(0)
    usual, due, shot = 0.0, 0.0, -np.inf
    for frame in video.frames(_CHECKS_A_SECOND):
        now = _thumbnail(frame)
        change = _change(before, now)
        is_cut = change > max(_CUT, _SUDDEN * usual) and frame.time - shot > _SHORTEST_SHOT
        usual, before = 0.0 if is_cut else (usual + min(change, 255)) / 2, now
        if is_cut or frame.time >= due - 1e-3:
            is_new = is_cut or _change(looked_at, now) > _UNCHANGED
            looked_at, shot = now if is_new else looked_at, frame.time if is_cut else shot
            due = frame.time + 1 / LOOKS_A_SECOND
            pixels = without_bars(frame.pixels(_SIDE)) if is_new else None
            yield Sample(frame.time, is_cut, pixels, frame.size)


def _thumbnail(frame: Frame) -> np.ndarray:
    return frame.pixels(_THUMBNAIL).astype(np.int16)


def _change(first: np.ndarray, second: np.ndarray) -> float:
    """The root mean square, in which a small thing that changes much still shows."""
    return (
        float(np.sqrt(np.square(first - second, dtype=float).mean()))
        if first.shape == second.shape
        else np.inf
    )

"""A clip's motion and grips, each computed when it is first asked for."""

from functools import cached_property

import numpy as np

from lookwise.media.video import Video
from lookwise.sensors.motion.flow import Motion, follow_motion
from lookwise.sensors.motion.hand_boxes import hand_boxes
from lookwise.sensors.motion.hands import SIDE, Grip, find_grip

LONGEST_WINDOW = 12.0
_RATE, _KEY_FRAMES = 30, 3
# The pixels that the hand should move between a pair of frames, and the most seconds to wait.
_GOOD_MOVE, _LONGEST_GAP = 4.0, 0.2


class Clip:
    """Of a long video, motion is measured in the middle `LONGEST_WINDOW` seconds."""

    def __init__(self, video: Video) -> None:
        self.video = video

    @cached_property
    def window(self) -> tuple[float, float]:
        start = max(self.video.duration - LONGEST_WINDOW, 0) / 2
        return start, min(start + LONGEST_WINDOW, self.video.duration)

    @cached_property
    def motion(self) -> Motion:
        return follow_motion(self.video.frames(_RATE, *self.window))

    def busiest(self, count: int) -> list[tuple[float, float]]:
        """The time and speed of the fastest moment in each of so many parts of the movement."""
        times, speeds = self.motion.times, self.motion.speeds
        if not speeds.any():
            return []
        moving = np.flatnonzero(speeds > 0.2 * np.quantile(speeds, 0.9))
        # The median of three passes over a frame whose flow went wrong.
        steady = np.median([np.roll(speeds, shift) for shift in (-1, 0, 1)], axis=0)
        peaks = [part[steady[part].argmax()] for part in np.array_split(moving, count) if len(part)]
        return [(float(times[at]), float(speeds[at])) for at in peaks]

    @cached_property
    def grips(self) -> list[Grip]:
        grips = []
        for time, speed in self.busiest(_KEY_FRAMES):
            gap = min(_GOOD_MOVE / SIDE / speed, _LONGEST_GAP)
            first, *later = self.video.frames(
                _RATE, time - min(gap / 2, time), time + _LONGEST_GAP + 0.1
            )
            if later:
                second = min(later, key=lambda frame: abs(frame.time - first.time - gap))
                proposed = hand_boxes(first.pixels(2 * SIDE))
                grips.append(
                    find_grip(first.time, first.pixels(SIDE), second.pixels(SIDE), proposed)
                )
        return list(filter(None, grips))

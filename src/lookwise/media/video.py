"""Decode a video as a stream of upright frames, chosen by their timestamps."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lookwise.core.errors import PhotoError

MOST_PIXELS = 8192 * 8192

_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .webm .mkv .avi .mpg .mpeg .mts .m2ts .wmv .flv .3gp .ogv .mxf .dv".split()
)
_USUAL_RATE, _BLACK = 25, 20


@dataclass(frozen=True)
class Frame:
    """Decoded, but not yet turned into pixels. Times are in seconds from the first frame."""

    time: float
    end: float
    _frame: Any
    _pixel_aspect: float
    _scalers: defaultdict[tuple[int, int], Any]
    """One for each size, shared by a pass's frames, since each is slow to set up."""

    @property
    def size(self) -> tuple[int, int]:
        """The upright width and height, as a player shows it."""
        size = round(self._frame.width * self._pixel_aspect), self._frame.height
        return size[::-1] if self._turns % 2 else size

    @property
    def _turns(self) -> int:
        return round(self._frame.rotation / 90) % 4

    def pixels(self, short_side: int) -> np.ndarray:
        """Upright RGB, with the shorter side scaled to this."""
        scale = min(short_side / min(self.size), 4 * short_side / max(self.size))
        width, height = (
            max(round(side * scale), 1) for side in self.size[:: -1 if self._turns % 2 else 1]
        )
        picture = self._scalers[width, height].reformat(
            self._frame, width, height, "rgb24", interpolation="AREA"
        )
        return np.ascontiguousarray(np.rot90(picture.to_ndarray(), self._turns))


class Video:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)

    @cached_property
    def duration(self) -> float:
        """From the packets' own times, since a header may have none, or those of a longer file."""
        with self._opened() as (container, stream):
            first, last, count = np.inf, -np.inf, 0
            for packet in _packets(container, stream):
                count += 1
                if packet.pts is not None:
                    first, last = (
                        min(first, packet.pts),
                        max(last, packet.pts + (packet.duration or 0)),
                    )
            timed = (last - first) * float(stream.time_base) if last > first else 0.0
            return timed or count / float(stream.guessed_rate or _USUAL_RATE)

    def frames(self, rate: float, start: float = 0.0, end: float = np.inf) -> Iterator[Frame]:
        """At most `rate` a second. A file that is cut off gives the frames that it has."""
        due, is_empty = start, True
        with self._opened() as (container, stream):
            for frame in _decoded(container, stream, start):
                is_empty = False
                if frame.time >= end:
                    break
                if frame.end > due + 1e-4:
                    due += (np.floor(max(frame.time - due, 0) * rate + 1e-3) + 1) / rate
                    yield frame
        if is_empty and start == 0:
            raise PhotoError("no_frames", f"{self.path} has no frame that can be decoded")

    def frame_at(self, time: float) -> Frame:
        """Or an earlier one, if the file is damaged there."""
        for frame in self.frames(1, time):
            return frame
        return self.frame_at(time / 2 if time > 0.1 else 0)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        try:
            if not os.path.getsize(self.path):
                raise PhotoError("empty", f"{self.path} is empty")
            # Given a file and no protocol, FFmpeg cannot follow a playlist to anything else.
            with (
                open(self.path, "rb") as file,
                av.open(file, "r", container_options={"protocol_whitelist": "none"}) as container,
            ):
                is_cover = av.stream.Disposition.attached_pic
                streams = [s for s in container.streams.video if not s.disposition & is_cover]
                if not streams or streams[0].codec_context is None:
                    raise PhotoError("no_frames", f"{self.path} has no video in it")
                codec = streams[0].codec_context
                if codec.width * codec.height > MOST_PIXELS:
                    raise PhotoError(
                        "too_large", f"{self.path} is over the limit of {MOST_PIXELS:,} pixels"
                    )
                codec.thread_type = "AUTO"
                yield container, streams[0]
        except FileNotFoundError as error:
            raise PhotoError("not_found", f"{self.path} does not exist") from error
        except av.FFmpegError as error:
            message = (
                f"{self.path} is not a video that Lookwise reads, or is cut off before its index"
            )
            raise PhotoError("not_a_video", message) from error
        except OSError as error:
            raise PhotoError(
                "unreadable", f"{self.path} cannot be read: {error.strerror}"
            ) from error


def is_video(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in _SUFFIXES


def without_bars(pixels: np.ndarray) -> np.ndarray:
    """Black bars at the edges would waste the few pixels that a model sees."""
    is_lit = pixels.max(axis=2) > _BLACK
    rows, columns = (np.flatnonzero(is_lit.mean(axis=axis) > 0.02) for axis in (1, 0))
    if len(rows) < is_lit.shape[0] / 4 or len(columns) < is_lit.shape[1] / 4:
        return pixels
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def _pictures(container: Any, stream: Any) -> Iterator[Any]:
    for packet in _packets(container, stream):
        with suppress(av.FFmpegError):
            yield from stream.decode(packet)
    with suppress(av.FFmpegError):
        yield from stream.decode(None)


def _decoded(container: Any, stream: Any, start: float) -> Iterator[Frame]:
    """Each frame lasts until the next, which at a variable rate may be long."""
    step, aspect = (
        1 / float(stream.guessed_rate or _USUAL_RATE),
        float(stream.sample_aspect_ratio or 1),
    )
    pictures, scalers = (
        _pictures(container, stream),
        defaultdict[tuple[int, int], Any](VideoReformatter),
    )
    shown, since = next(pictures, None), 0.0
    if shown is None:
        return
    origin = shown.time
    if start > 2 and origin is not None:
        with suppress(av.FFmpegError):
            # Some containers land after the time that is asked for, hence the margin.
            container.seek(int((origin + start - 1) / float(stream.time_base)), stream=stream)
            stream.codec_context.flush_buffers()
            pictures = _pictures(container, stream)
            shown = next(pictures, shown)
            since = shown.time - origin
    for picture in pictures:
        is_timed = origin is not None and picture.time is not None and picture.time - origin > since
        time = picture.time - origin if is_timed else since + step
        yield Frame(since, time, shown, aspect, scalers)
        shown, since = picture, time
    yield Frame(since, since + step, shown, aspect, scalers)

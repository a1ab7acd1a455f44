"""Draw a video's timeline, and its key frames with the hand and the tool's ellipse."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from lookwise.core.video_results import VideoResult
from lookwise.media.video import Video
from lookwise.render.pictures import ACTION_COLOUR, INK, PAPER, colour_of, drawable
from lookwise.render.terminal import percent
from lookwise.render.videos import clock, segment_caption
from lookwise.sensors.motion.clips import Clip
from lookwise.sensors.motion.hands import Grip

_WIDTH, _MARGIN, _ROW = 1280, 16, 76
_MOST_ROWS, _KEY_FRAMES = 40, 4
_GREY, _HAND = "#9aa4b2", "#66d9e8"


def draw_video(result: VideoResult) -> Image.Image:
    """Of a long timeline, the bar has every segment and the list the 40 longest."""
    video, segments = Video(result.path), result.segments or []
    listed = sorted(
        sorted(segments, key=lambda s: s.start - s.end)[:_MOST_ROWS], key=lambda s: s.start
    )
    frames = _key_frames(Clip(video).grips)
    top = 110 + _ROW * len(listed)
    sheet = Image.new("RGB", (_WIDTH, top + frames.height + _MARGIN), INK)
    pen, span = ImageDraw.Draw(sheet), (_WIDTH - 2 * _MARGIN) / max(result.duration, 1e-3)
    best = [f"{item.label} {percent(item.probability)}" for item in (result.activities or ())[:3]]
    pen.text((_MARGIN, 14), drawable(", ".join(best) or "no activity"), PAPER, font_size=24)
    for segment in segments:
        left, right = (_MARGIN + span * time for time in (segment.start, segment.end))
        pen.rectangle((left, 58, max(right - 2, left), 92), colour_of(segment_caption(segment)))
    for row, segment in enumerate(listed):
        y, text = 110 + _ROW * row, segment_caption(segment)
        frame = Image.fromarray(video.frame_at((segment.start + segment.end) / 2).pixels(_ROW))
        sheet.paste(ImageOps.pad(frame, (120, _ROW - 8), color=INK), (_MARGIN + 14, y))
        pen.rectangle((_MARGIN, y, _MARGIN + 6, y + _ROW - 9), colour_of(text))
        pen.text(
            (170, y + 10), f"{clock(segment.start)} to {clock(segment.end)}", _GREY, font_size=15
        )
        pen.text((170, y + 32), drawable(text), PAPER, font_size=20)
    sheet.paste(frames, (_MARGIN, top))
    return sheet


def _key_frames(grips: Sequence[Grip]) -> Image.Image:
    width = (_WIDTH - _MARGIN) // _KEY_FRAMES
    grips = sorted(
        sorted(grips, key=lambda grip: grip.tool is None)[:_KEY_FRAMES], key=lambda grip: grip.time
    )
    strip = Image.new("RGB", (_WIDTH - 2 * _MARGIN, 260 if grips else 24), INK)
    pen = ImageDraw.Draw(strip)
    if not grips:
        pen.text(
            (0, 2), "No moving hand was found, so there is no tool to show.", _GREY, font_size=15
        )
    for number, grip in enumerate(grips):
        strip.paste(
            ImageOps.pad(draw_grip(grip), (width - _MARGIN, 230), color=INK), (number * width, 0)
        )
        found = "hand and tool" if grip.ellipse else "hand, no tool"
        pen.text((number * width, 236), f"{clock(grip.time)}  {found}", _GREY, font_size=15)
    return strip


def draw_grip(grip: Grip) -> Image.Image:
    image, hand = Image.fromarray(grip.pixels), Image.fromarray(255 * grip.hand.astype(np.uint8))
    image.paste(_HAND, mask=hand.filter(ImageFilter.FIND_EDGES))
    if shape := grip.ellipse:
        turns = np.linspace(0, 2 * np.pi, 48)
        outline = (shape.length * np.cos(turns) + 1j * shape.width * np.sin(turns)) / 2
        outline = outline * np.exp(1j * np.radians(shape.angle)) + complex(shape.x, shape.y)
        ImageDraw.Draw(image).line(
            [(point.real, point.imag) for point in outline], ACTION_COLOUR, 2
        )
    return image

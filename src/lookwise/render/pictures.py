"""Draw a result on its photo."""

import zlib

from PIL import Image, ImageDraw, ImageFont

from lookwise.core.boxes import PixelBox
from lookwise.core.errors import UsageError
from lookwise.core.labels import fold
from lookwise.core.results import Result
from lookwise.media.photos import Photo, PhotoSource, read_photo
from lookwise.render.captions import best_actions, caption
from lookwise.render.terminal import percent, printable

_LONGEST_SIDE = 1024
_MOST_BOXES = 20
INK, PAPER, ACTION_COLOUR = "#14181f", "#ffffff", "#ffd43b"
_COLOURS = ("#74c0fc", "#8ce99a", "#ffa8a8", "#d0bfff", "#66d9e8", "#ffc078", "#faa2c1", "#c0eb75")


def draw(result: Result, photo: PhotoSource | None = None) -> Image.Image:
    """The upright photo with its boxes and a caption. Give `photo` if the result has no path."""
    decoded = photo_of(result, photo)
    scale = _LONGEST_SIDE / max(decoded.width, decoded.height)
    size = (max(round(decoded.width * scale), 1), max(round(decoded.height * scale), 1))
    canvas = Image.new("RGB", (max(size[0], 480), size[1] + 48), INK)
    canvas.paste(decoded.image.resize(size, Image.Resampling.BICUBIC))
    pen = ImageDraw.Draw(canvas)

    doers = {action.person_xyxy: action for action in best_actions(result) if action.person_xyxy}
    marks = [
        (box, action.label, action.probability, ACTION_COLOUR) for box, action in doers.items()
    ]
    for found in (result.objects or [])[:_MOST_BOXES]:
        if found.box_xyxy not in doers:
            colour = colour_of(found.label)
            marks.append((found.box_xyxy, found.label, found.probability, colour))
    for box, _, _, colour in reversed(marks):
        pen.rectangle([corner * scale for corner in box], outline=colour, width=3)
    taken: list[PixelBox] = []
    for box, label, probability, colour in marks:
        text = f"{label} {percent(probability)}"
        tag(pen, [round(corner * scale) for corner in box], text, colour, taken, canvas.width)

    headline = drawable(caption(result))
    font_size = min(24.0, 24 * (canvas.width - 24) / max(pen.textlength(headline, font_size=24), 1))
    pen.text((12, size[1] + 24), headline, PAPER, anchor="lm", font_size=max(font_size, 9))
    return canvas


def photo_of(result: Result, photo: PhotoSource | None) -> Photo:
    source = (result.checked().photo or result.path) if photo is None else photo
    if source is None:
        raise UsageError("This result has no path, so give the photo as well.")
    return read_photo(source, _LONGEST_SIDE)


def colour_of(label: str) -> str:
    return _COLOURS[zlib.crc32(printable(label).encode()) % len(_COLOURS)]


def tag(
    pen: ImageDraw.ImageDraw,
    box: list[int],
    text: str,
    colour: str,
    taken: list[PixelBox],
    limit: int,
) -> None:
    """Write `text` at the first corner of `box` where it covers no earlier tag, if there is one."""
    text, font = drawable(text), ImageFont.load_default(16)
    width, height = round(pen.textlength(text, font)) + 10, 22
    left = max(min(box[0], limit - width), 0)
    for top in (box[1] - height, box[1], box[3] - height, box[3]):
        spot = (left, top, left + width, top + height)
        is_free = all(a >= spot[2] or c <= left or b >= spot[3] or d <= top for a, b, c, d in taken)
        if top >= 0 and is_free:
            taken.append(spot)
            pen.rectangle(spot, fill=colour)
            pen.text((left + 5, top + height / 2), text, INK, font, anchor="lm")
            return


def drawable(text: str) -> str:
    """Pillow's own font has no accented letters."""
    return "-".join(map(fold, printable(text).split("-")))

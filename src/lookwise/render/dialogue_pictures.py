"""A dialogue as a strip of panels, after Yu et al.'s Figure 3: question, region, boxes, belief."""

import textwrap

from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from lookwise.core.boxes import PixelBox
from lookwise.core.errors import UsageError
from lookwise.core.looks import DETECTOR, LANGUAGE, OBJECT, TAUGHT
from lookwise.core.results import Result, Step
from lookwise.media.photos import PhotoSource
from lookwise.render.pictures import ACTION_COLOUR, INK, PAPER, colour_of, drawable, photo_of, tag
from lookwise.render.terminal import percent

_WIDTH, _PHOTO_HEIGHT, _HEADING, _FOOTING, _GAP = 340, 240, 84, 112, 16
_COLUMNS, _MOST_BOXES = 4, 6
_GREY, _BAR, _VISION, _LANGUAGE = "#9aa4b2", "#2f4a66", "#74c0fc", "#faa2c1"


def draw_dialogue(result: Result, photo: PhotoSource | None = None) -> Image.Image:
    """A panel for each step. Give `photo` if the result has no path."""
    if not result.dialogue:
        raise UsageError("This result has no dialogue: load with `explain=True`.")
    image = photo_of(result, photo).image
    scale = min(_WIDTH / image.width, _PHOTO_HEIGHT / image.height)
    small = ImageOps.fit(
        image, (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
    )
    columns = min(_COLUMNS, len(result.dialogue))
    rows, height = -(-len(result.dialogue) // columns), _HEADING + small.height + _FOOTING
    sheet = Image.new("RGB", (columns * (_WIDTH + _GAP) + _GAP, rows * (height + _GAP) + _GAP), INK)
    for number, step in enumerate(result.dialogue):
        panel = Image.new("RGB", (_WIDTH, height), INK)
        panel.paste(_view(small, step, result), (0, _HEADING))
        _write(ImageDraw.Draw(panel), number + 1, step, _HEADING + small.height)
        row, column = divmod(number, columns)
        sheet.paste(panel, (_GAP + column * (_WIDTH + _GAP), _GAP + row * (height + _GAP)))
    return sheet


def _view(small: Image.Image, step: Step, result: Result) -> Image.Image:
    """The region that was searched is bright, and the rest dim."""

    def scaled(box: PixelBox) -> PixelBox:
        left, top, right, bottom = (round(x * small.width / result.width) for x in box)
        return left, top, max(right - 1, left), max(bottom - 1, top)

    view = ImageEnhance.Brightness(small).enhance(0.3)
    pen = ImageDraw.Draw(view)
    if step.region_xyxy:
        region = scaled(step.region_xyxy)
        view.paste(small.crop(region), region[:2])
        pen.rectangle(region, outline=ACTION_COLOUR, width=2)
    taken: list[PixelBox] = []
    asked = [o for o in result.objects or () if step.sensor == OBJECT and o.label == step.label]
    for found in ((result.objects or []) if step.sensor in (DETECTOR, TAUGHT) else asked)[
        :_MOST_BOXES
    ]:
        box, colour = scaled(found.box_xyxy), colour_of(found.label)
        pen.rectangle(box, outline=colour, width=2)
        tag(pen, list(box), found.label, colour, taken, view.width)
    return view


def _write(pen: ImageDraw.ImageDraw, number: int, step: Step, bottom: int) -> None:
    colour = _LANGUAGE if step.sensor == LANGUAGE else _VISION
    pen.text((0, 0), f"{number}. {step.sensor}", colour, font_size=14)
    lines = textwrap.wrap(drawable(step.question), 46, max_lines=3, placeholder="...")
    pen.text((0, 20), "\n".join(lines), PAPER, font_size=15)
    reply = _stated(step.label, step.answer) if step.label and step.answer is not None else "none"
    pen.text((0, bottom + 6), reply, colour, font_size=15)
    if step.belief:
        pen.text(
            (_WIDTH, bottom + 8), f"{step.gain_bits:.1f} bits", _GREY, anchor="ra", font_size=13
        )
    for row, item in enumerate(step.belief):
        top = bottom + 32 + 25 * row
        pen.rectangle((0, top, _WIDTH * item.probability, top + 21), _BAR)
        pen.text(
            (6, top + 11), _stated(item.label, item.probability), PAPER, anchor="lm", font_size=14
        )


def _stated(label: str, probability: float) -> str:
    label = drawable(label)
    return f"{label if len(label) < 34 else label[:31] + '...'} {percent(probability)}"

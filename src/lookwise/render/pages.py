"""HTML pages that stand alone. Every value is escaped, so users' words stay text."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image, ImageDraw

from lookwise.core.boxes import WHOLE_PHOTO, Box, to_pixels
from lookwise.render.pictures import ACTION_COLOUR
from lookwise.render.terminal import percent
from lookwise.runtime.files import writing_text

_THUMBNAIL, _LEAST_VIEW = 420, 0.3


def write_page(template: str, path: Path, **values: Any) -> None:
    loader = PackageLoader("lookwise.render")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["percent"] = percent
    with writing_text(path) as file:
        file.writelines(pages.get_template(template).generate(values))


def boxed_thumbnail(image: Image.Image, box: Box) -> str:
    """The box, outlined, with its surroundings, as a JPEG in base 64."""
    left, top, right, bottom = to_pixels(box, *image.size)
    margin = max(0.6 * max(right - left, bottom - top), _LEAST_VIEW * min(image.size) / 2)
    x, y = max(left - margin, 0), max(top - margin, 0)
    ends = min(right + margin, image.width), min(bottom + margin, image.height)
    scale = _THUMBNAIL / max(ends[0] - x, ends[1] - y)
    size = max(round((ends[0] - x) * scale), 1), max(round((ends[1] - y) * scale), 1)
    view = image.resize(size, box=(x, y, *ends))
    if box != WHOLE_PHOTO:
        corners = [scale * value for value in (left - x, top - y, right - x, bottom - y)]
        ImageDraw.Draw(view).rectangle(corners, outline=ACTION_COLOUR, width=3)
    content = io.BytesIO()
    view.save(content, "JPEG", quality=80)
    return base64.b64encode(content.getvalue()).decode()

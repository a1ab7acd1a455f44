"""Labelled images as JSON Lines: `split`, `scene`, `objects` and `actions` on each line."""

import json
from pathlib import Path
from typing import Any

from lookwise.core.errors import DatasetError
from lookwise.core.heights import height_of
from lookwise.core.labels import LabelledImage
from lookwise.runtime.text_files import open_text

# How HICO says that nothing is done to an object.
_NO_ACTION = "no_interaction"


def read_label_lines(path: Path) -> list[LabelledImage]:
    images = []
    with open_text(path, DatasetError) as lines:
        for number, line in enumerate(lines, 1):
            try:
                images += [_image(json.loads(line))] if line.strip() else []
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
                raise DatasetError(
                    f"{path}, line {number} is not an image's labels. Each line is like "
                    '{"split": "test", "scene": "kitchen", "objects": [{"label": "sink"}], '
                    '"actions": [{"verb": "wash", "object": "dish"}]}.'
                ) from error
    if not any(image.objects or image.actions for image in images):
        raise DatasetError(f"{path} has no image with an object or an action.")
    return images


def _image(record: dict[str, Any]) -> LabelledImage:
    actions = [
        (a["verb"].strip(), (a.get("object") or "").strip() or None)
        for a in record.get("actions") or ()
    ]
    return LabelledImage(
        scene=(record.get("scene") or "").strip() or None,
        objects=list(
            dict.fromkeys(found["label"].strip() for found in record.get("objects") or ())
        ),
        actions=[action for action in dict.fromkeys(actions) if action[0] != _NO_ACTION],
        split=record.get("split"),
        heights=[
            (found["label"].strip(), height_of(found["box"]))
            for found in record.get("objects") or ()
            if found.get("box")
        ],
    )

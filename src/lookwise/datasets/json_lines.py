"""An image on each line: labelled images, and the results of `lookwise see`."""

from pathlib import Path
from typing import Any

from lookwise.core.arrays import Floats
from lookwise.core.errors import DatasetError
from lookwise.datasets.annotations import NO_BOX, Annotations, Builder, Picture
from lookwise.datasets.json_files import rescored, write_json_lines
from lookwise.datasets.values import number, side

# How HICO says that nothing is done to an object.
_NO_ACTION = "no_interaction"


def is_image_record(document: Any) -> bool:
    keys = {"objects", "actions", "scene", "error"}
    return isinstance(document, dict) and not keys.isdisjoint(document)


def read_image_records(records: list[Any], path: Path) -> Annotations:
    is_seen, builder = "schema" in records[0], Builder()
    box_key, score_key = ("box_xyxy", "probability") if is_seen else ("box", "score")
    for line, record in enumerate(records, 1):
        try:
            image = builder.picture(_picture(record, line, is_seen))
            for found in record.get("objects") or ():
                left, top, right, bottom = map(number, found.get(box_key) or NO_BOX)
                corners = (left, top, right, bottom)
                builder.add(image, found["label"], corners, number(found.get(score_key)))
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise DatasetError(
                f"{path}, line {line} is not an image's labels. Each line is like "
                '{"image": "a.jpg", "scene": "kitchen", "objects": [{"label": "sink"}], '
                '"actions": [{"verb": "wash", "object": "dish"}]}.'
            ) from error

    def rewrite(scores: Floats, out: Path) -> None:
        remaining = iter(scores.tolist())

        def revised(record: dict[str, Any]) -> dict[str, Any]:
            objects = [rescored(score_key, o, next(remaining)) for o in record.get("objects") or ()]
            if is_seen:
                objects.sort(key=lambda found: -found[score_key])
            return record | {"objects": objects} if objects else record

        write_json_lines(map(revised, records), out)

    return builder.build("JSON Lines", is_relative=not is_seen, rewrite=rewrite)


def _picture(record: dict[str, Any], line: int, is_seen: bool) -> Picture:
    name = record.get("path" if is_seen else "image")
    name = line - 1 if name is None else name
    actions = [
        (action["verb"].strip(), (action.get("object") or "").strip() or None)
        for action in (() if is_seen else record.get("actions") or ())
    ]
    return Picture(
        name,
        str(name),
        side(record.get("width")),
        side(record.get("height")),
        (record.get("scene") or "").strip() or None,
        record.get("split"),
        [action for action in actions if action[0] != _NO_ACTION],
    )

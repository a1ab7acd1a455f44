"""LabelMe's JSON: a file for each image."""

from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.datasets.annotations import Annotations, Builder, Picture
from lookwise.datasets.json_files import rescored, write_json
from lookwise.datasets.values import bounds, number, reading, side


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read_labelme(documents: Mapping[Path, dict[str, Any]], root: Path) -> Annotations:
    builder = Builder()
    for path, document in documents.items():
        with reading(path, "LabelMe JSON"):
            # It is written with the separators of the machine that it was made on.
            name = PureWindowsPath(document.get("imagePath") or path.stem).name
            name = (path.relative_to(root).parent / name).as_posix()
            width, height = (side(document.get(key)) for key in ("imageWidth", "imageHeight"))
            image = builder.picture(Picture(name, name, width, height))
            for shape in document["shapes"]:
                builder.add(image, shape["label"], _corners(shape), number(shape.get("score")))

    def rewrite(scores: Floats, out: Path) -> None:
        remaining = iter(scores.tolist())
        for path, document in documents.items():
            shapes = [rescored("score", shape, next(remaining)) for shape in document["shapes"]]
            write_json(document | {"shapes": shapes}, out / path.relative_to(root))

    return builder.build("LabelMe", rewrite=rewrite)


def _corners(shape: dict[str, Any]) -> tuple[float, ...]:
    xs, ys = ([number(point[axis]) for point in shape["points"]] for axis in (0, 1))
    if shape.get("shape_type") == "circle":
        radius = float(np.hypot(xs[1] - xs[0], ys[1] - ys[0]))
        return xs[0] - radius, ys[0] - radius, xs[0] + radius, ys[0] + radius
    return bounds(xs, ys)

"""YOLO: a text file for each image, with boxes, polygons or keypoints in fractions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.errors import DatasetError
from lookwise.datasets.annotations import Annotations, Builder, Picture
from lookwise.datasets.values import bounds, number, reading, shown
from lookwise.runtime.files import writing_text
from lookwise.runtime.text_files import read_text

_NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "*.names", "classes.txt", "*.yaml", "*.yml")
_NOT_LABELS = ("classes", "labels", "train", "val", "valid", "test", "license", "requirements")


def is_label_file(path: Path) -> bool:
    stem = path.stem.lower()
    is_list = stem in _NOT_LABELS or stem.startswith(("readme", "train20", "val20", "test-dev"))
    return path.suffix.lower() == ".txt" and not is_list


def find_names(start: Path) -> Path | None:
    """The file of class names in a folder, one level below it, or up to two above."""
    folders = [
        start,
        *sorted(filter(Path.is_dir, start.iterdir()))[:8],
        *start.resolve().parents[:2],
    ]
    found = (
        path for folder in folders for name in _NAME_FILES for path in sorted(folder.glob(name))
    )
    return next(
        (path for path in found if "yaml" not in path.name or "names" in _settings(path)), None
    )


def _settings(path: Path) -> dict[str, Any]:
    import yaml

    text = read_text(path, DatasetError)
    if path.suffix not in (".yaml", ".yml"):
        return {"names": [line.strip() for line in text.strip().splitlines()]}
    try:
        # Every value stays text, or the class "no" would become False.
        settings = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise DatasetError(f"{path} cannot be read as YAML: {error}") from error
    return settings if isinstance(settings, dict) else {}


def read_yolo(
    paths: Sequence[Path], root: Path, names_file: Path | None, dataset: Annotations | None
) -> Annotations:
    if names_file is None and dataset is None:
        raise DatasetError(
            f"{root} holds YOLO labels, but no data.yaml, classes.txt or .names file names them."
        )
    settings: dict[str, Any] = (
        _settings(names_file) if names_file else {"names": dataset.labels if dataset else []}
    )
    builder, rows = Builder(), {}
    with reading(names_file, "YOLO's class names"):
        listed = settings["names"]
        names = (
            dict(enumerate(listed))
            if isinstance(listed, list)
            else {int(k): listed[k] for k in listed}
        )
        keypoints = int(np.prod([int(size) for size in settings.get("kpt_shape", [0])]))
        for name in filter(None, names.values()):
            builder.label(name)
    for path in paths:
        name = path.relative_to(root if root.is_dir() else root.parent).with_suffix("")
        file = "/".join("images" if part == "labels" else part for part in name.parts)
        image = builder.picture(Picture("/".join(p for p in name.parts if p != "labels"), file))
        rows[path] = [line.split() for line in read_text(path, DatasetError).splitlines()]
        for line, cells in enumerate(rows[path], 1):
            if cells:
                with reading(f"{path}, line {line}", "YOLO"):
                    category, *values = map(number, cells)
                    if not names.get(category):  # type: ignore[call-overload]
                        raise ValueError(f"{names_file} has no class {cells[0]}")
                    builder.add(image, names[int(category)], *_shape(values, keypoints))

    def rewrite(scores: Floats, out: Path) -> None:
        """A line has no room for the original score."""
        remaining = iter(scores.tolist())
        for path, lines in rows.items():
            with writing_text(out / path.relative_to(root)) as file:
                for cells in filter(None, lines):
                    score = next(remaining)
                    last = cells[-1] if score != score else str(shown(score))
                    file.write(" ".join([*cells[:-1], last]) + "\n")
        if names_file and root.is_dir():
            with writing_text(out / names_file.name) as file:
                file.write(read_text(names_file, DatasetError))

    return builder.build("YOLO", is_relative=True, rewrite=rewrite)


def _shape(values: list[float], keypoints: int) -> tuple[Sequence[float], float]:
    """The corners and the score. A score makes the count odd, keypoints aside."""
    has_keypoints = keypoints > 0 and len(values) - keypoints in (4, 5)
    score = values.pop() if (len(values) - keypoints * has_keypoints) % 2 else np.nan
    if len(values) < 4:
        raise ValueError("a line is a class and at least four numbers")
    if has_keypoints or len(values) == 4:
        x, y, width, height = values[:4]
        corners: Sequence[float] = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    else:
        corners = bounds(values[::2], values[1::2])
    if not all(-0.5 <= corner <= 1.5 for corner in corners):
        raise ValueError("its box is not in fractions of the image (keypoints need `kpt_shape`)")
    return corners, score

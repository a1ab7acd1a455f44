"""COCO data sets and lists of results."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.errors import DatasetError, UsageError
from lookwise.datasets.annotations import NO_BOX, Annotations, Picture, ordered
from lookwise.datasets.json_files import rescored, write_json
from lookwise.datasets.values import bounds, number, side

Record = dict[str, Any]


def is_coco(document: Any) -> bool:
    if isinstance(document, list):
        return all(isinstance(row, dict) and "image_id" in row for row in document[:1])
    return isinstance(document, dict) and isinstance(document.get("images"), list)


def read_coco(document: Any, path: Path, dataset: Annotations | None) -> Annotations:
    """A list of results names neither images nor categories, so it needs their `dataset`."""
    is_list = isinstance(document, list)
    records = document if is_list else document.get("annotations") or []
    header = (dataset.document if dataset else None) if is_list else document
    if header is None:
        header = _own_header(records, path)
    pictures = [
        Picture(
            image["id"],
            image.get("file_name") or str(image["id"]),
            side(image.get("width")),
            side(image.get("height")),
        )
        for image in header["images"]
    ]
    categories = header.get("categories") or []
    names = [str(category["name"]).strip() for category in categories]
    index = {name: at for at, name in enumerate(dict.fromkeys(names))}
    labels = np.array([index[name] for name in names], np.intp)

    def rewrite(scores: Floats, out: Path) -> None:
        revised = list(map(partial(rescored, "score"), records, scores.tolist()))
        write_json(revised if is_list else document | {"annotations": revised}, out)

    return Annotations(
        "COCO",
        pictures,
        list(index),
        [record.get("id", at) for at, record in enumerate(records)],
        _lookup(records, "image_id", header["images"], path),
        labels[_lookup(records, "category_id", categories, path)],
        _corners(records),
        _numbers([record.get("score") for record in records]),
        np.array([record.get("iscrowd") in (1, "1") for record in records], bool),
        rewrite=rewrite,
        document=None if is_list else document,
    )


def _own_header(records: Sequence[Record], path: Path) -> Record:
    """Some detectors write each category's name beside its id."""
    if not all("category_name" in record for record in records):
        raise UsageError(
            f"{path} is a list of COCO results, which names no category. "
            "Give the COCO data set that it is for with --dataset."
        )
    names = {record["category_id"]: record["category_name"] for record in records}
    return {
        "images": [{"id": id} for id in dict.fromkeys(record["image_id"] for record in records)],
        "categories": [{"id": id, "name": name} for id, name in names.items()],
    }


def _lookup(records: Sequence[Record], key: str, targets: Sequence[Record], path: Path) -> Indices:
    """Ids are opaque, but one that is 7 in one place and "7" in another is the same."""
    index = {str(target["id"]): at for at, target in enumerate(targets)}
    exact = {target["id"]: at for at, target in enumerate(targets)}
    if len(exact) < len(targets):
        raise DatasetError(f"In {path}, two entries that `{key}` refers to have the same id.")
    found = [exact.get(record[key], -1) for record in records]
    for row in np.flatnonzero(np.array(found) < 0).tolist():
        found[row] = index.get(str(records[row][key]), -1)
        if found[row] < 0:
            raise DatasetError(
                f"In {path}, annotation {records[row].get('id', row)} has the {key} "
                f"{records[row][key]!r}, which is not listed."
            )
    return np.array(found, np.intp)


def _numbers(values: Sequence[Any]) -> Floats:
    try:
        return np.array(values, float)
    except ValueError:
        return np.vectorize(number, [float])(np.array(values, object))


def _corners(records: Sequence[Record]) -> Floats:
    boxes = [record.get("bbox") or _outline(record) for record in records]
    if wrong := next((box for box in boxes if len(box) != 4), None):
        raise ValueError(f"the bbox {wrong} is not four numbers")
    corners = _numbers(boxes).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2]
    return ordered(corners)


def _outline(record: Record) -> Sequence[float]:
    polygons = record.get("segmentation")
    if not isinstance(polygons, list) or not polygons:
        return NO_BOX
    points = [value for polygon in polygons for value in polygon]
    left, top, right, bottom = bounds(points[::2], points[1::2])
    return left, top, right - left, bottom - top


def coco_document(annotations: Annotations) -> Record:
    """The source's own JSON if it was COCO, or else a new one."""
    if annotations.document is not None:
        return annotations.document
    if np.isnan(annotations.sizes).any():
        raise UsageError("A COCO file needs the sizes of the images: give them with --images.")
    whole = np.pad(annotations.sizes, ((0, 0), (2, 0)))[annotations.image]
    boxes = np.where(np.isnan(annotations.corners), whole, annotations.boxes())
    boxes[:, 2:] -= boxes[:, :2]
    rows = zip(
        annotations.image.tolist(),
        annotations.label.tolist(),
        boxes.round(2).tolist(),
        annotations.is_crowd.tolist(),
        strict=True,
    )
    return {
        "info": {},
        "licenses": [],
        "images": [
            {"id": at, "file_name": p.file, "width": int(p.width), "height": int(p.height)}
            for at, p in enumerate(annotations.pictures, 1)
        ],
        "categories": [{"id": at, "name": name} for at, name in enumerate(annotations.labels, 1)],
        "annotations": [
            {"id": at, "image_id": image + 1, "category_id": label + 1, "bbox": box}
            | {"area": round(box[2] * box[3], 2), "segmentation": [], "iscrowd": int(is_crowd)}
            for at, (image, label, box, is_crowd) in enumerate(rows, 1)
        ],
    }

"""Pascal VOC, LabelMe's and SUN's XML, and CVAT's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.english import verb_stems
from lookwise.datasets.annotations import NO_BOX, Annotations, Builder, Picture
from lookwise.datasets.values import ORIGINAL_SCORE, bounds, number, reading, shown, side
from lookwise.runtime.files import writing_text

_SCORE_NAMES = ("score", "confidence")
_CVAT_SHAPES = ("box", "polygon", "polyline", "points", "ellipse", "mask", "tag")


def parse_xml(text: str, path: Path) -> Element:
    with reading(path, "XML"):
        return fromstring(text.strip().strip("\ufeff\x1a"))


def is_annotation_xml(root: Element) -> bool:
    return root.tag in ("annotation", "annotations")


def read_xml(trees: Mapping[Path, Element], folder: Path) -> Annotations:
    builder, is_cvat = Builder(), False
    for path, root in trees.items():
        is_cvat = root.tag == "annotations"
        with reading(path, "CVAT's XML" if is_cvat else "Pascal VOC or LabelMe XML"):
            for image, element in _cvat(root, builder) if is_cvat else _voc(root, path, builder):
                label = element.attrib["label"] if is_cvat else _text(element, "name")
                corners = _cvat_corners(element) if is_cvat else _voc_corners(element)
                holder = _score_holder(element)
                builder.add(image, label, corners, number(None if holder is None else holder.text))

    def rewrite(scores: Floats, out: Path) -> None:
        remaining = iter(scores.tolist())
        for path, root in trees.items():
            root = deepcopy(root)
            is_cvat = root.tag == "annotations"
            for _, element in _cvat(root, Builder()) if is_cvat else _voc(root, path, Builder()):
                _rescore(element, next(remaining))
            with writing_text(out / path.relative_to(folder)) as file:
                file.write(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n')

    return builder.build("CVAT" if is_cvat else "Pascal VOC or LabelMe XML", rewrite=rewrite)


def _text(element: Element, *paths: str) -> str:
    return next(filter(None, ((element.findtext(path) or "").strip() for path in paths)), "")


def _voc(root: Element, path: Path, builder: Builder) -> Iterator[tuple[int, Element]]:
    name = _text(root, "filename") or path.stem
    # A part, such as a person's head, is inside its object, so it is not met here.
    objects = [found for found in root.findall("object") if _text(found, "deleted") != "1"]
    picture = Picture(
        name,
        name,
        side(_text(root, "size/width", "imagesize/ncols")),
        side(_text(root, "size/height", "imagesize/nrows")),
        actions=[
            (verb_stems(words[1])[0], words[2].strip("_") or None)
            for action in root.iterfind("object/actions/*")
            if (action.text or "").strip() == "1"
            and (words := re.fullmatch(r"(\w{2,}?ing(?:ing)?)(\w*)", action.tag))
        ],
    )
    image = builder.picture(picture)
    return ((image, found) for found in objects if _text(found, "name"))


def _voc_corners(found: Element) -> Sequence[float]:
    for name in ("bndbox", "segm/box"):
        if (box := found.find(name)) is not None:
            corners = [number(_text(box, key)) for key in ("xmin", "ymin", "xmax", "ymax")]
            if np.isnan(corners).any():
                raise ValueError(f"a box of {_text(found, 'name')} lacks a corner")
            return corners
    return bounds(*([point.text for point in found.iterfind(f"polygon/pt/{a}")] for a in "xy"))


def _cvat(root: Element, builder: Builder) -> Iterator[tuple[int, Element]]:
    for element in root.iterfind("image"):
        name, width, height = (
            element.attrib["name"],
            *(side(element.get(k)) for k in ("width", "height")),
        )
        image = builder.picture(Picture(name, name, width, height))
        yield from ((image, shape) for shape in element if shape.tag in _CVAT_SHAPES)
    size = (side(_text(root, f"meta//original_size/{key}")) for key in ("width", "height"))
    width, height = size
    for track in root.iterfind("track"):
        for shape in (shape for shape in track if shape.get("outside") != "1"):
            image = builder.picture_named(f"frame_{int(shape.attrib['frame']):06}")
            builder.pictures[image].width, builder.pictures[image].height = width, height
            # A stand-in that has the track's label, and the shape's own children.
            labelled = Element(shape.tag, shape.attrib | {"label": track.attrib["label"]})
            labelled.extend(shape)
            yield image, labelled


def _cvat_corners(shape: Element) -> Sequence[float]:
    def numbers(*keys: str) -> Floats:
        return np.array([number(shape.attrib[key]) for key in keys])

    if "points" in shape.attrib:
        points = [point.split(",") for point in shape.attrib["points"].split(";")]
        return bounds(*zip(*points, strict=True))
    if shape.tag == "mask":
        start = numbers("left", "top")
        return [*start, *(start + numbers("width", "height"))]
    if shape.tag == "ellipse":
        centre, reach = numbers("cx", "cy"), numbers("rx", "ry")
    elif shape.tag == "box":
        start, end = numbers("xtl", "ytl"), numbers("xbr", "ybr")
        centre, reach = (start + end) / 2, abs(end - start) / 2
    else:
        return NO_BOX
    turn = np.radians(number(shape.get("rotation", 0)))
    reach = abs(np.cos(turn)) * reach + abs(np.sin(turn)) * reach[::-1]
    return np.round([*(centre - reach), *(centre + reach)], 6).tolist()


def _score_holder(element: Element) -> Element | None:
    return next((c for c in element if c.get("name", c.tag).lower() in _SCORE_NAMES), None)


def _rescore(element: Element, score: float) -> None:
    holder = _score_holder(element)
    if holder is None or score != score:
        return
    if not any(child.get("name", child.tag) == ORIGINAL_SCORE for child in element):
        is_named = "name" in holder.attrib
        tag, attributes = (
            (holder.tag, {"name": ORIGINAL_SCORE}) if is_named else (ORIGINAL_SCORE, {})
        )
        SubElement(element, tag, attributes).text = holder.text
    holder.text = str(shown(score))

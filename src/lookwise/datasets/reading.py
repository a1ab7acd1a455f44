"""Read annotations in any format, which is told from the content."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lookwise.core.errors import DatasetError
from lookwise.core.labels import LabelledImage
from lookwise.datasets import yolo
from lookwise.datasets.annotations import Annotations, Builder, Picture
from lookwise.datasets.class_folders import ClassFolders, FileFinder
from lookwise.datasets.coco import is_coco, read_coco
from lookwise.datasets.json_files import documents
from lookwise.datasets.json_lines import is_image_record, read_image_records
from lookwise.datasets.labelme import is_labelme, read_labelme
from lookwise.datasets.tables import read_table
from lookwise.datasets.values import reading
from lookwise.datasets.xml_formats import is_annotation_xml, parse_xml, read_xml
from lookwise.runtime.garbage import no_collection
from lookwise.runtime.text_files import read_text

CLASS_FOLDERS = "a folder for each class"
_FORMATS = "COCO, YOLO, Pascal VOC, LabelMe, CVAT, Open Images or JSON Lines"
_YOLO_LINE = re.compile(r"\s*\d+(\.0+)?([ \t]+[-+\d.,eE]+){4,}\s*")


class NoAnnotationsError(DatasetError):
    """It is in no known format, as against being a faulty file in one."""


def read_annotations(
    source: str | os.PathLike[str],
    dataset: Annotations | None = None,
    find_photos: FileFinder | None = None,
) -> Annotations:
    """`dataset` names the classes where the format does not. `find_photos` allows class folders."""
    path = Path(source)
    with no_collection():
        found = _read_folder(path, dataset) if path.is_dir() else _read_file(path, dataset)
    if found is None and path.is_dir() and find_photos:
        return _class_folders(path, find_photos)
    if found is None:
        raise NoAnnotationsError(f"{path} holds no annotations in {_FORMATS}.")
    return replace(found, files=found.files or [path])


def read_labelled_images(path: Path) -> list[LabelledImage]:
    images = list(read_annotations(path).labelled_images())
    if not any(image.objects or image.actions for image in images):
        raise DatasetError(f"{path} has no image with an object or an action.")
    return images


def _read_file(path: Path, dataset: Annotations | None) -> Annotations | None:
    if path.suffix.lower() in (".yaml", ".yml", ".names") and path.is_file():
        return _yolo_folder(path.parent, path, dataset)
    text = read_text(path, DatasetError)
    opening = text[:1000].lstrip("\ufeff \t\r\n")
    if opening.startswith("<"):
        root = parse_xml(text, path)
        return read_xml({path: root}, path) if is_annotation_xml(root) else None
    if opening.startswith(("{", "[")):
        found = documents(text, path)
        del text
        if len(found) == 1 and is_coco(found[0]):
            with reading(path, "COCO"):
                return read_coco(found[0], path, dataset)
        if is_labelme(found[0]):
            with reading(path, "LabelMe JSON"):
                return read_labelme({path: found[0]}, path)
        return read_image_records(found, path) if is_image_record(found[0]) else None
    if _is_yolo(opening):
        return yolo.read_yolo([path], path, yolo.find_names(path.parent), dataset)
    return read_table(text, path)


def _is_yolo(text: str) -> bool:
    return _YOLO_LINE.fullmatch("".join(text.strip().splitlines()[:1])) is not None


def _read_folder(folder: Path, dataset: Annotations | None) -> Annotations | None:
    """Photo libraries have sidecars in XML, JSON and text too, so only content decides."""
    texts = _files(folder, yolo.is_label_file)
    filled = (text for path in texts if (text := read_text(path, DatasetError).strip()))
    if _is_yolo(next(filled, "")):
        return _yolo_folder(folder, yolo.find_names(folder), dataset)
    paths = list(_files(folder, lambda path: path.suffix.lower() == ".xml"))
    trees = {path: parse_xml(read_text(path, DatasetError), path) for path in paths}
    if trees := {path: root for path, root in trees.items() if is_annotation_xml(root)}:
        return replace(read_xml(trees, folder), files=list(trees))
    shapes, sets = dict[Path, Any](), []
    for path in _files(folder, lambda path: path.suffix.lower() == ".json"):
        for document in documents(read_text(path, DatasetError), path)[:1]:
            shapes |= {path: document} if is_labelme(document) else {}
            sets += [path] if document and is_coco(document) else []
    if shapes:
        return replace(read_labelme(shapes, folder), files=list(shapes))
    for path in _files(folder, lambda path: path.suffix.lower() == ".csv"):
        sets += [path] if "labelname" in read_text(path, DatasetError)[:1000].lower() else []
    if len(sets) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in sets[:6])
        raise DatasetError(f"{folder} holds several data sets. Give one of them: {names}.")
    return read_annotations(sets[0], dataset) if sets else None


def _yolo_folder(folder: Path, names: Path | None, dataset: Annotations | None) -> Annotations:
    paths = list(_files(folder, yolo.is_label_file))
    # Beside a `labels` folder, other text files are lists of images.
    paths = [path for path in paths if "labels" in path.relative_to(folder).parts] or paths
    if not paths:
        raise DatasetError(f"No YOLO label file was found in {folder}.")
    found = yolo.read_yolo(paths, folder, names, dataset)
    return replace(found, files=[*paths, *filter(None, [names])])


def _files(folder: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "@", "__MACOSX")))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(is_wanted, paths)


def _class_folders(folder: Path, find_photos: FileFinder) -> Annotations:
    photos, builder = ClassFolders.read(folder, find_photos), Builder()
    for path, number in zip(photos.paths, photos.truth, strict=True):
        name = path.relative_to(folder).as_posix()
        builder.add(builder.picture(Picture(name, name)), photos.classes[number])
    return builder.build(CLASS_FOLDERS, files=photos.paths)

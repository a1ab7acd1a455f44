"""`adapt`: move the knowledge towards a user's collection, and write a pack."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core.errors import DatasetError, PhotoError
from lookwise.core.labels import LabelledImage
from lookwise.core.progress import Progress, no_progress
from lookwise.datasets.annotations import Annotations
from lookwise.datasets.reading import NoAnnotationsError, read_annotations
from lookwise.knowledge.image_counts import count_images
from lookwise.knowledge.pack import DEFAULT_PACK, Section, write_pack
from lookwise.runtime.files import Paths, refuse_overwriting
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.datasets import DatasetSource, Mapping, open_dataset

MOST_PHOTOS = 2_000


@dataclass(frozen=True)
class Adaptation:
    """How many labelled images and unlabelled photos were used, and why any photo was not."""

    labelled: int
    unlabelled: int
    unread: list[str]


def adapt(
    dataset: DatasetSource,
    *,
    out: str | os.PathLike[str],
    boxes: bool = False,
    mapping: Mapping | None = None,
    knowledge: Paths | None = None,
    progress: Progress = no_progress,
) -> Adaptation:
    """Learn from annotations or, in a folder that has none, from its photos alone.

    With `boxes`, the detector also finds which objects the photos have together, and how high.
    The pack names the `knowledge` that it lies over, so it is loaded by itself.
    """
    below = [pack.path for pack in Knowledge.load(knowledge).packs]
    refuse_overwriting(Path(out), below)
    over = ["default" if path == DEFAULT_PACK else str(path.resolve()) for path in below]
    metadata: dict[str, Any] = {"over": over, "sources": []}
    try:
        data = dataset if isinstance(dataset, Annotations) else read_annotations(dataset)
    except NoAnnotationsError:
        if isinstance(dataset, Annotations) or not os.path.isdir(dataset):
            raise
        return _from_photos(Path(dataset), Path(out), metadata, boxes, progress)
    refuse_overwriting(Path(out), data.files)
    images = list(open_dataset(data, mapping).confident().labelled_images())
    if not any(image.objects or image.actions or image.scene for image in images):
        raise DatasetError("No image has a label, so there is nothing to learn.")
    _write(Path(out), metadata, images, {})
    return Adaptation(len(images), 0, [])


def _from_photos(
    folder: Path, out: Path, metadata: dict[str, Any], boxes: bool, progress: Progress
) -> Adaptation:
    from lookwise.media.folders import expand_folders
    from lookwise.media.photos import read_photo
    from lookwise.sensors.siglip import DEFAULT_MODEL, Siglip
    from lookwise.tasks.box_viewer import batches
    from lookwise.tasks.see import WHOLE_IMAGE_SIDE, load

    paths = [Path(str(path)) for path in expand_folders([folder])]
    refuse_overwriting(out, paths)
    paths = [
        paths[at] for at in sorted(np.random.default_rng(0).permutation(len(paths))[:MOST_PHOTOS])
    ]
    model, vectors, unread, images = Siglip(), list[np.ndarray](), [], []
    for batch in batches(paths):
        photos = []
        for path in batch:
            try:
                photos.append(read_photo(path, WHOLE_IMAGE_SIDE).image)
            except PhotoError as error:
                unread.append(error.message)
        vectors.extend(model.embed_images(photos) if photos else ())
        progress("Photos", len(vectors) + len(unread), len(paths))
    if len(vectors) < 2:
        raise DatasetError(f"{folder} holds no annotations, and fewer than two photos.")
    for result in load(only="objects", budget=1).see_all(paths) if boxes else ():
        images += [] if result.error else [result.labelled()]
        progress("Boxes", len(images), len(paths))
    photos_section: dict[str, Section] = {"photos": {"vectors": np.array(vectors, np.float16)}}
    _write(
        out, metadata | {"model": DEFAULT_MODEL}, [i for i in images if i.objects], photos_section
    )
    return Adaptation(0, len(vectors), unread)


def _write(
    out: Path,
    metadata: dict[str, Any],
    images: Iterable[LabelledImage],
    sections: dict[str, Section],
) -> None:
    if images := list(images):
        metadata, sections = metadata | {"sources": ["images"]}, sections | count_images(images)
    write_pack(out, metadata, sections)

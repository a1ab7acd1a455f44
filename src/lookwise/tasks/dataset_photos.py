"""Find and read the photos that a data set's annotations are about."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.boxes import WHOLE_PHOTO
from lookwise.core.errors import DatasetError, PhotoError
from lookwise.datasets.annotations import Annotations, Picture
from lookwise.media.folders import expand_folders
from lookwise.media.photos import Photo, read_photo, upright_boxes
from lookwise.runtime.executors import map_on_cores


@dataclass(frozen=True)
class Annotated:
    """A photo, its annotations' rows, and their boxes as fractions of it when upright.

    An annotation with no box gets the whole photo.
    """

    image: int
    photo: Photo
    rows: Indices
    boxes: Floats


class DatasetPhotos:
    """Reading a photo also tells its picture its size. What cannot be read is in `failures`."""

    def __init__(
        self, annotations: Annotations, folder: str | os.PathLike[str], side: int = 720
    ) -> None:
        if not os.path.isdir(folder):
            raise DatasetError(f"{folder} is not a folder of photos.")
        self._annotations, self._folder, self._side = annotations, Path(folder), side
        self._rows = annotations.rows_by_image()
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in (Path(str(found)) for found in expand_folders([folder])):
            self._by_stem[path.stem.casefold()].append(path)
        self.failures: dict[int, str] = {}
        if annotations.pictures and not any(map(self._candidates, annotations.pictures)):
            example = annotations.pictures[0].file
            raise DatasetError(f"{folder} has none of the data set's photos, such as {example}.")

    def read(self, images: Iterable[int]) -> Iterator[Annotated]:
        return filter(None, map_on_cores(self._read, images))

    def _candidates(self, picture: Picture) -> list[Path]:
        """Those with its name that share most of its folders, and then its extension."""
        wanted = PurePosixPath(picture.file.replace("\\", "/").casefold())
        # A name may come with its extension or without, and may have a point of its own.
        found = self._by_stem.get(wanted.name) or self._by_stem.get(wanted.stem, [])

        def likeness(path: Path) -> tuple[int, bool]:
            folders = [part.casefold() for part in path.resolve().parent.parts[::-1]]
            shared = takewhile(bool, map(str.__eq__, folders, wanted.parent.parts[::-1]))
            return sum(shared), path.suffix.casefold() == wanted.suffix

        best = max(map(likeness, found), default=None) if len(found) > 1 else None
        return [path for path in found if best is None or likeness(path) == best]

    def _read(self, image: int) -> Annotated | None:
        annotations, rows = self._annotations, self._rows[image]
        picture = annotations.pictures[image]
        paths = self._candidates(picture)
        try:
            if len(paths) != 1:
                problem = f"could be any of {len(paths)} photos" if paths else "is not"
                raise PhotoError("not_found", f"{picture.file} {problem} in {self._folder}")
            photo = read_photo(paths[0], self._side)
        except PhotoError as error:
            self.failures[image] = error.message
            return None
        if np.isnan(picture.width + picture.height):
            picture.width, picture.height = photo.width, photo.height
        if not PurePosixPath(picture.file).name.casefold().endswith(paths[0].suffix.casefold()):
            picture.file = paths[0].relative_to(self._folder).as_posix()
        size = (1, 1) if annotations.is_relative else (picture.width, picture.height)
        boxes = annotations.corners[rows] / np.tile(size, 2)
        # A size that is the stored one, not the upright one, shows that the tool ignored EXIF.
        if (picture.width - picture.height) * (photo.width - photo.height) < 0:
            boxes = upright_boxes(boxes, photo.orientation)
        return Annotated(
            image, photo, rows, np.where(np.isnan(boxes), WHOLE_PHOTO, boxes).clip(0, 1)
        )

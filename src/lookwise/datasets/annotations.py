"""A data set in memory, whatever format it came in, as parallel arrays."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.errors import DatasetError
from lookwise.core.labels import Label, LabelledImage

NO_BOX = (np.nan,) * 4

Rewriter = Callable[[Floats, Path], None]
"""Writes the source again at a path, with these scores. NaN leaves an annotation as it was."""


@dataclass(slots=True)
class Picture:
    """An image as its annotations know it. `width` and `height` are NaN if they are not given."""

    id: Any
    file: str
    width: float = np.nan
    height: float = np.nan
    scene: str | None = None
    split: str | None = None
    actions: Sequence[tuple[str, str | None]] = ()


@dataclass(frozen=True)
class Annotations:
    """`image` and `label` index `pictures` and `labels`; every array has a row an annotation.

    `corners` are in pixels or, if `is_relative`, in fractions. NaN is no box, or no score.
    """

    format: str
    pictures: list[Picture]
    labels: list[str]
    ids: list[Any]
    image: Indices
    label: Indices
    corners: Floats
    scores: Floats
    is_crowd: np.ndarray
    is_relative: bool = False
    files: Sequence[Path] = ()
    rewrite: Rewriter | None = None
    document: dict[str, Any] | None = None
    """A COCO data set's JSON, to be written back with everything that was not changed."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def sizes(self) -> Floats:
        """Each picture's (width, height)."""
        return np.array([(p.width, p.height) for p in self.pictures], float).reshape(-1, 2)

    def fractions(self) -> Floats:
        if self.is_relative:
            return self.corners
        return self.corners / np.tile(self.sizes, 2)[self.image]

    def boxes(self) -> Floats:
        """In pixels or, for an image whose size is not known, as the file has them."""
        if not self.is_relative:
            return self.corners
        return self.corners * np.tile(np.nan_to_num(self.sizes, nan=1), 2)[self.image]

    def rows_by_image(self) -> list[Indices]:
        order = np.argsort(self.image, kind="stable")
        return np.split(order, np.searchsorted(self.image[order], range(1, len(self.pictures))))

    def parsed_labels(self) -> list[Label]:
        return [Label.parse(text) for text in self.labels]

    def renamed(self, mapping: dict[str, str]) -> "Annotations":
        names = [mapping.get(text, text) for text in self.labels]
        index = {name: number for number, name in enumerate(dict.fromkeys(names))}
        numbers = np.array([index[name] for name in names], np.intp)
        return replace(self, labels=list(index), label=numbers[self.label])

    def confident(self) -> "Annotations":
        """Without what a detector thought less likely than not."""
        kept = np.flatnonzero(~(self.scores < 0.5))
        columns = ("image", "label", "corners", "scores", "is_crowd")
        arrays: dict[str, Any] = {name: getattr(self, name)[kept] for name in columns}
        return replace(
            self, ids=[self.ids[at] for at in kept], rewrite=None, document=None, **arrays
        )

    def labelled_images(self) -> Iterator[LabelledImage]:
        fractions = self.fractions()
        heights = ((fractions[:, 1] + fractions[:, 3]) / 2).tolist()
        names = [self.labels[label] for label in self.label.tolist()]
        for picture, rows in zip(self.pictures, self.rows_by_image(), strict=False):
            boxes = [(names[row], heights[row]) for row in rows.tolist()]
            yield LabelledImage(
                picture.scene,
                list(dict.fromkeys(name for name, _ in boxes)),
                list(dict.fromkeys(picture.actions)),
                picture.split,
                [(name, height) for name, height in boxes if height == height],
            )


@dataclass
class Builder:
    """Collects what a reader finds. An annotation with no id gets its position, from 0."""

    pictures: list[Picture] = field(default_factory=list)
    _numbers: dict[Hashable, int] = field(default_factory=dict)
    _labels: dict[str, int] = field(default_factory=dict)
    _rows: list[tuple[Any, ...]] = field(default_factory=list)
    _ids: list[Any] = field(default_factory=list)

    def picture(self, picture: Picture) -> int:
        self.pictures.append(picture)
        return len(self.pictures) - 1

    def picture_named(self, name: str) -> int:
        """The picture of this name, which is added when it is first met."""
        if name not in self._numbers:
            self._numbers[name] = self.picture(Picture(name, name))
        return self._numbers[name]

    def label(self, text: str) -> int:
        return self._labels.setdefault(text.strip(), len(self._labels))

    def add(
        self,
        image: int,
        label: str,
        corners: Sequence[float] = NO_BOX,
        score: float = np.nan,
        is_crowd: bool = False,
        id: Any = None,
    ) -> None:
        if not (label and label.strip()):
            raise ValueError("an object has no label")
        self._ids.append(len(self._ids) if id is None else id)
        self._rows.append((image, self.label(label), score, is_crowd, *corners))

    def build(self, format: str, **fields: Any) -> Annotations:
        table = np.array(self._rows, float).reshape(-1, 8)
        image, label = table[:, :2].T.astype(np.intp)
        corners, scores, is_crowd = ordered(table[:, 4:]), table[:, 2], table[:, 3] > 0
        return Annotations(
            format, self.pictures, list(self._labels), self._ids, image, label, corners, scores,
            is_crowd, **fields,
        )  # fmt: skip


def ordered(corners: Floats) -> Floats:
    """A box may be drawn from any corner."""
    if np.isinf(corners).any():
        raise DatasetError("A box has an infinite corner.")
    starts, ends = corners[:, :2], corners[:, 2:]
    return np.hstack([np.minimum(starts, ends), np.maximum(starts, ends)])

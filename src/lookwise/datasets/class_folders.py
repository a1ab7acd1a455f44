"""Photos in a folder for each class."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.core.errors import DatasetError

FileFinder = Callable[[list[Path]], Iterable[object]]

_SPLITS = ("train", "test", "val")


@dataclass(frozen=True)
class ClassFolders:
    """`halves` is 0 for a training file and 1 for a test file."""

    classes: list[str]
    paths: list[Path]
    truth: np.ndarray
    halves: np.ndarray

    @classmethod
    def read(cls, folder: Path, find: FileFinder) -> "ClassFolders":
        """Without `train` and `test` folders, a class's sorted files alternate between the two."""
        splits = [folder / name for name in _SPLITS if (folder / name).is_dir()]
        is_split = len(splits) > 1 and splits[0].name == "train"
        rows = [
            (Path(str(path)), child.name, min(number, 1) if is_split else place % 2)
            for number, parent in enumerate(splits[:2] if is_split else [folder])
            for child in sorted(parent.iterdir())
            if child.is_dir() and not child.name.startswith((".", "@"))
            for place, path in enumerate(find([child]))
        ]
        classes = sorted({name for _, name, _ in rows})
        if len(classes) < 2:
            raise DatasetError(f"{folder} needs a folder of files for each of two or more classes.")
        paths, names, halves = zip(*rows, strict=True)
        return cls(classes, list(paths), np.searchsorted(classes, names), np.array(halves))

    def half(self, number: int) -> "ClassFolders":
        chosen = np.flatnonzero(self.halves == number)
        paths = [self.paths[at] for at in chosen]
        return ClassFolders(self.classes, paths, self.truth[chosen], self.halves[chosen])

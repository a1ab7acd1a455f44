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
    def read(cls, folder: Path, find: FileFinder, test_every: int = 2) -> "ClassFolders":
        """Without `train` and `test` folders, every so many of a class's sorted files tests."""
        splits = [folder / name for name in _SPLITS if (folder / name).is_dir()]
        is_split = len(splits) > 1 and splits[0].name == "train"
        rows = [
            (
                Path(str(path)),
                child.name,
                min(number, 1) if is_split else int((place + 1) % test_every == 0),
            )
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
        return self.some(np.flatnonzero(self.halves == number))

    def some(self, chosen: np.ndarray) -> "ClassFolders":
        paths = [self.paths[at] for at in chosen]
        return ClassFolders(self.classes, paths, self.truth[chosen], self.halves[chosen])

    def counts(self, fewest: int, files: str) -> dict[str, int]:
        """The files of each class, which must be at least `fewest`."""
        sizes = np.bincount(self.truth, minlength=len(self.classes)).tolist()
        counts = dict(zip(self.classes, sizes, strict=True))
        if min(sizes) < fewest:
            raise too_few(counts, fewest, files)
        return counts


def too_few(counts: dict[str, int], fewest: int, files: str) -> DatasetError:
    few = ", ".join([f"{name} has {n}" for name, n in counts.items() if n < fewest][:10])
    return DatasetError(f"Each class needs {fewest} or more {files} that can be read: {few}.")

"""The pack file: a zip of NumPy arrays in named sections, and JSON metadata. It holds no pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core.errors import PackError, UsageError
from lookwise.runtime.array_files import write_arrays
from lookwise.runtime.files import PACKAGE_DATA

FORMAT_VERSION = 1
DEFAULT_PACK = PACKAGE_DATA / "default.pack"

Section = Mapping[str, np.ndarray]
_METADATA = "metadata.json"


def write_pack(path: Path, metadata: Mapping[str, Any], sections: Mapping[str, Section]) -> None:
    header = {**metadata, "format": "lookwise pack", "version": FORMAT_VERSION}
    arrays = {
        f"{section}/{name}": array
        for section in sections
        for name, array in sections[section].items()
    }
    write_arrays(path, arrays, {_METADATA: json.dumps(header, indent=1, sort_keys=True)})


def refuse_replacing(path: Path) -> None:
    """A mistyped `--out` must not cost a file that is not a pack."""
    if path.is_dir() or (path.is_file() and path.stat().st_size):
        try:
            Pack(path)
        except PackError as error:
            raise UsageError(
                f"{path} exists and Lookwise did not write it, so it will not be replaced."
            ) from error


class Pack:
    """Sections are read when they are asked for."""

    def __init__(self, path: str | os.PathLike[str] = DEFAULT_PACK) -> None:
        self.path = Path(path)
        with self.reading():
            # It stays open, so a pack that is replaced on disk is still read as one whole.
            self._archive = zipfile.ZipFile(self.path)
            self.metadata: dict[str, Any] = dict(json.loads(self._archive.read(_METADATA)))
            version = int(self.metadata["version"])
        if version > FORMAT_VERSION:
            raise PackError(
                f"{self.path} has pack format {version}, and this Lookwise reads up to "
                f"{FORMAT_VERSION}. Upgrade Lookwise."
            )
        self._members: dict[str, list[str]] = {}
        for member in self._archive.namelist():
            self._members.setdefault(member.rpartition("/")[0], []).append(member)

    @property
    def checksums(self) -> list[int]:
        return [member.CRC for member in self._archive.infolist()]

    def __contains__(self, section: str) -> bool:
        return section in self._members

    def __getitem__(self, section: str) -> Section:
        arrays = {}
        with self.reading():
            for member in self._members[section]:
                with self._archive.open(member) as file:
                    arrays[Path(member).stem] = np.lib.format.read_array(file, allow_pickle=False)
        return arrays

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PackError(f"The pack {self.path} cannot be read: {error.strerror}.") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError) as error:
            raise PackError(f"{self.path} is damaged, or is not a pack: {error}.") from error


def encode_lines(lines: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def decode_lines(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\n") if len(array) else []

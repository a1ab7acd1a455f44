"""Open a text file of any size, whatever its compression and encoding."""

import io
import lzma
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from xopen import xopen

from lookwise.core.errors import LookwiseError
from lookwise.runtime.files import text_encoding

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

_SAMPLE = 2**18


@contextmanager
def open_text(path: Path, error_type: type[LookwiseError]) -> Iterator[IO[str]]:
    """Whatever goes wrong with the file, while it is read too, is raised as `error_type`."""
    try:
        encoding = _encoding(path, path.stat().st_mtime_ns)
        if encoding is None:
            raise error_type(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
        with _open_bytes(path) as file:
            yield io.TextIOWrapper(file, encoding, errors="replace")
    except (OSError, EOFError, zlib.error, lzma.LZMAError, ZstdError) as error:
        raise error_type(
            f"{path} cannot be read: {getattr(error, 'strerror', None) or error}"
        ) from error


def read_text(path: Path, error_type: type[LookwiseError]) -> str:
    with open_text(path, error_type) as file:
        return file.read()


@contextmanager
def _open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as raw, xopen(raw, "rb", threads=0) as file:
        yield file


@lru_cache(maxsize=256)
def _encoding(path: Path, modified: int) -> str | None:
    # Plain ASCII says nothing about the encoding, so judge by the first block that has more.
    with _open_bytes(path) as file:
        blocks = iter(lambda: file.read(_SAMPLE) + file.readline(_SAMPLE), b"")
        sample = next((block for block in blocks if not block.isascii() or 0 in block), b"")
    if len(sample) > _SAMPLE:
        # Whole characters only.
        sample = (
            sample[: len(sample) & ~3]
            if 0 in sample
            else sample[sample.find(b" ") : sample.rfind(b" ")]
        )
    encoding = text_encoding(sample)
    return "utf-8-sig" if encoding == "utf_8" else encoding

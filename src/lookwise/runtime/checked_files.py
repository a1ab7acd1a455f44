"""Caches of one file each. One that is damaged or unwritable costs time, never the result."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.runtime.files import atomic_path, cache_folder


def cached_bytes(kind: str, made_from: object, code: Path, make: Callable[[], bytes]) -> bytes:
    """The file's name changes with what it is `made_from`, and with the folder of `code`."""
    digest = hashlib.sha256(ascii(made_from).encode())
    for source in sorted(code.glob("*.py")):
        digest.update(source.read_bytes())
    path = cache_folder(kind) / digest.hexdigest()[:24]
    with suppress(OSError), path.open("rb", 0) as file:
        checksum, content = file.read(4), file.read()
        if content and checksum == _checksum(content):
            return content
    content = make()
    with suppress(OSError), atomic_path(path) as temporary, temporary.open("wb") as file:
        file.writelines([_checksum(content), content])
    return content


def cached_table(made_from: object, code: Path, make: Callable[[], Floats]) -> Floats:
    """Flat, and in single precision."""
    content = cached_bytes("tables", made_from, code, lambda: make().astype(np.float32).tobytes())
    return np.frombuffer(content, np.float32).copy()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)

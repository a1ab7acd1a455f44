"""Files: writes that are whole or absent, the cache folder, and text encodings."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from platformdirs import user_cache_path

from lookwise.core.errors import UsageError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

PACKAGE_DATA = Path(__file__).parent.parent / "data"
_NARROW_ENCODINGS = ["utf_8", "cp1252"]
_ENCODINGS = [*_NARROW_ENCODINGS, "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def as_paths(paths: Paths) -> list[str]:
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `target` only if the block succeeds."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def stamp(path: str | os.PathLike[str]) -> str:
    """It changes when the file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def cache_folder(name: str) -> Path:
    """A subfolder of `LOOKWISE_CACHE`, or of the user's cache folder."""
    return Path(os.environ.get("LOOKWISE_CACHE") or user_cache_path("lookwise")) / name


def text_encoding(sample: bytes) -> str | None:
    """The encoding of English text as people save it, or None for bytes that are not text."""
    from charset_normalizer import from_bytes

    # English in UTF-16 has zero bytes. Without them, a few letters could pass for Chinese in it.
    match = from_bytes(
        sample, cp_isolation=_ENCODINGS if 0 in sample else _NARROW_ENCODINGS, threshold=1.0
    ).best()
    return match.encoding if match else None


@contextmanager
def writing_text(path: Path) -> Iterator[IO[str]]:
    """A UTF-8 file that replaces `path` only once it is whole."""
    with (
        atomic_path(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def refuse_overwriting(out: Path, inputs: Iterable[Path]) -> None:
    """Links and other spellings of a path are seen through."""
    if out.exists() and (same := next((p for p in inputs if p.exists() and out.samefile(p)), None)):
        raise UsageError(f"{same} is an input, and would be overwritten. Write to another place.")

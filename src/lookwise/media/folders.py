"""Find the photos in folders: once each, in a stable order, without the clutter around them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath

from PIL import Image

from lookwise.media.photos import FORMATS, PhotoSource, source_path
from lookwise.runtime.journal import JOURNAL_SUFFIX

DRAWING_SUFFIX = ".lookwise.jpg"

_PHOTO_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .tif .tiff .bmp .gif .heic .heif .hif .avif .jp2".split()
)
# Raw files and camera thumbnails look like TIFF or JPEG inside.
_COMPANION_SUFFIXES = frozenset(
    ".thm .cr2 .cr3 .nef .nrw .arw .sr2 .dng .orf .rw2 .pef .raf .srw .3fr .iiq .xmp".split()
)
_SYSTEM_FOLDERS = frozenset(
    ["@eadir", "@recycle", "#recycle", "#snapshot", "__macosx", "$recycle.bin"]
)


def expand_folders(
    sources: Iterable[PhotoSource],
    exclude: Sequence[str] = (),
    is_wanted: Callable[[str], bool] | None = None,
) -> Iterator[PhotoSource]:
    """Replace each folder by its photos. A file that is named outright is always kept."""
    visited: set[str] = set()
    for source in sources:
        path = source_path(source)
        if path is not None and os.path.isdir(path):
            yield from _walk(path, exclude, visited, is_wanted or _is_photo)
        else:
            if path is not None:
                visited.add(os.path.realpath(path))
            yield source


def _walk(
    root: str, exclude: Sequence[str], visited: set[str], is_wanted: Callable[[str], bool]
) -> Iterator[str]:
    # Links wait until the end, so that a photo is reported under its own name.
    pending, links = [(root, True)], deque[tuple[str, bool]]()
    while pending or links:
        path, is_link = pending.pop() if pending else links.popleft()
        real_path = os.path.realpath(path)
        if real_path in visited:
            continue
        if not os.path.isdir(path):
            # Only folders and links are remembered, or memory would grow with the collection.
            is_repeat = is_link and os.path.dirname(real_path) in visited
            is_repeat = is_repeat and is_wanted(real_path) and not _is_skipped(real_path, exclude)
            visited.update([real_path] * is_link)
            if not is_repeat and is_wanted(path):
                yield path
            continue
        visited.add(real_path)
        try:
            entries = sorted((entry.path, entry.is_symlink()) for entry in os.scandir(path))
        except OSError:
            yield path  # Reading it fails again, and that error reaches the results.
            continue
        entries = [entry for entry in entries if not _is_skipped(entry[0], exclude)]
        links += [entry for entry in entries if entry[1]]
        pending += [entry for entry in reversed(entries) if not entry[1]]


def _is_skipped(path: str, exclude: Sequence[str]) -> bool:
    name = os.path.basename(path)
    if name.startswith(".") or name.lower() in _SYSTEM_FOLDERS:
        return True
    # Even to open and close a run's journal would release its lock.
    return name.endswith((DRAWING_SUFFIX, JOURNAL_SUFFIX)) or any(
        PurePath(path).match(pattern) for pattern in exclude if pattern.strip("./")
    )


def _is_photo(path: str) -> bool:
    suffix = os.path.splitext(path)[1].lower()
    if not os.path.isfile(path):
        return suffix in _PHOTO_SUFFIXES and not os.path.exists(path)  # A broken link is an error.
    if suffix in _PHOTO_SUFFIXES or suffix in _COMPANION_SUFFIXES:
        return suffix in _PHOTO_SUFFIXES
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False

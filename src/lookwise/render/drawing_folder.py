"""Where `--draw` puts its pictures."""

import os
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from lookwise.core.errors import UsageError
from lookwise.core.results import Result
from lookwise.core.video_results import VideoResult
from lookwise.media.folders import DRAWING_SUFFIX
from lookwise.render.dialogue_pictures import draw_dialogue
from lookwise.render.pictures import draw
from lookwise.runtime.files import atomic_path

_DIALOGUE = ".dialogue"


class DrawingFolder:
    """Saves `farm.jpg` as `farm.lookwise.jpg`, so that no photo is ever overwritten.

    A dialogue goes in `farm.dialogue.lookwise.jpg`.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        if self._folder.exists() and not self._folder.is_dir():
            raise UsageError(f"{folder} is a file, and drawings need a folder.")
        self._used: set[str] = set()

    def save(self, result: Result | VideoResult) -> None:
        stem = name = Path(result.path or "image").stem[:60]
        copies = 1
        while name.casefold() in self._used or name.casefold().endswith(_DIALOGUE):
            copies += 1
            name = f"{stem}-{copies}"
        self._used.add(name.casefold())
        for part, picture in _pictures(result):
            with atomic_path(self._folder / f"{name}{part}{DRAWING_SUFFIX}") as temporary:
                picture.save(temporary, quality=90)


def _pictures(result: Result | VideoResult) -> Iterator[tuple[str, Image.Image]]:
    if isinstance(result, VideoResult):
        from lookwise.render.video_pictures import draw_video

        yield "", draw_video(result)
        return
    yield "", draw(result)
    if result.dialogue:
        yield _DIALOGUE, draw_dialogue(result)

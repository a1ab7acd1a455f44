"""What the server keeps between requests, so that no model loads and no photo is encoded twice."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from lookwise.core.errors import UsageError
from lookwise.core.results import Result
from lookwise.core.video_results import VideoResult
from lookwise.knowledge.sources import source_names
from lookwise.media.photos import Photo, read_photo
from lookwise.runtime.sharing import everything_shared
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.see import DETECTOR_SIDE, load
from lookwise.tasks.watch import load_watcher

MOST_PIXELS = 64_000_000
_PHOTOS_HELD, _PIXELS_HELD, _SETTINGS_HELD = 32, 40_000_000, 4


class Studio:
    """Options are hashable, with tuples for lists: a string could be taken for a file's name."""

    def __init__(
        self, packs: Sequence[str], prior: str | None, model: str, sensors: Sequence[str]
    ) -> None:
        self._packs, self._model, self._sensors = packs, model, tuple(sensors)
        self._known = cache(lambda name: Knowledge.load(packs, name))
        self._prior, self._models = prior, list[object]()
        names = source_names(self._known(prior).packs[0])
        self.priors = list(dict.fromkeys(filter(None, [prior, *names])))
        self._photos: OrderedDict[bytes, Photo] = OrderedDict()
        self._eye = lru_cache(_SETTINGS_HELD)(load)
        self._watcher = lru_cache(_SETTINGS_HELD)(load_watcher)

    def knowledge(self, prior: str | None) -> Knowledge:
        if prior not in (None, *self.priors):
            raise UsageError(f"The sources are {', '.join(self.priors)}.")
        return self._known(self._prior if prior == self.priors[0] else prior or self._prior)

    def photo(self, content: bytes) -> Photo:
        key = hashlib.sha256(content).digest()
        photo = self._photos.pop(key, None) or read_photo(content, DETECTOR_SIDE, MOST_PIXELS)
        while self._photos and (
            len(self._photos) >= _PHOTOS_HELD
            or sum(p.image.width * p.image.height for p in self._photos.values()) > _PIXELS_HELD
        ):
            self._photos.popitem(last=False)
        self._photos[key] = photo
        return photo

    def see(self, content: bytes, prior: str | None = None, **options: Any) -> Result:
        photo = self.photo(content)
        result = self._eye(
            knowledge=self.knowledge(prior), model=self._model, sensors=self._sensors, **options
        ).see(photo)
        self._models = everything_shared()
        return result

    def watch(self, path: str, prior: str | None = None, **options: Any) -> VideoResult:
        result = self._watcher(knowledge=self.knowledge(prior), model=self._model, **options).watch(
            path
        )
        self._models = everything_shared()
        return result

"""Photos' embeddings, kept on disk so that an experiment encodes no photo twice."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats
from lookwise.core.progress import Progress, no_progress
from lookwise.media.photos import read_photo
from lookwise.runtime.vector_cache import VectorCache
from lookwise.sensors.siglip import Siglip

_BATCH, _SIDE = 8, 360


class PhotoVectors:
    def __init__(self, model: Siglip) -> None:
        self._model = model

    @cached_property
    def _cache(self) -> VectorCache:
        # What the tower makes of one picture changes whenever the tower does.
        probe = self._model.embed_images([Image.radial_gradient("L").convert("RGB")])
        return VectorCache(f"photos {probe.astype(np.float16).tobytes()!r}")

    def __call__(self, paths: Sequence[Path], progress: Progress = no_progress) -> Floats:
        keys = {f"{path.resolve()!a} {path.stat().st_mtime_ns}": path for path in paths}
        known = self._cache.get(list(keys))
        missing = [key for key in keys if key not in known]
        for batch in (missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)):
            vectors = self._model.embed_images(
                [read_photo(keys[key], _SIDE).image for key in batch]
            )
            embedded = dict(zip(batch, vectors.astype(np.float16), strict=True))
            self._cache.put(embedded)
            known |= embedded
            progress("Encoding photos", len(known), len(keys))
        by_path = {path: known[key] for key, path in keys.items()}
        return np.array([by_path[path] for path in paths], np.float32)

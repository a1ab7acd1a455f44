"""The detector sensor: one pass over a region gives boxes for every object asked about."""

import hashlib
import zlib
from collections.abc import Sequence

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.boxes import Box, area, from_region, overlap
from lookwise.core.errors import SensorError
from lookwise.core.looks import Detections, Look
from lookwise.media.photos import Photo
from lookwise.sensors.owlvit import OwlVit, Proposals

# What is below either of these has a probability of under 1% whatever else is known.
_LEAST_LOGIT, _LEAST_MARGIN = -5.0, -4.5
_NEAREST, _MISFIT = 8, 15.0


class DetectorSensor:
    def __init__(
        self, model: OwlVit, queries: Floats, labels: Sequence[int], defaults: Floats
    ) -> None:
        """`queries` are unit vectors for `labels`. The `defaults` compete for every box."""
        self.model = model
        self._labels = np.array(labels)
        self._vectors = (
            queries if np.array_equal(queries, defaults) else np.concatenate([queries, defaults])
        )
        self._default_count = len(defaults)
        digest = hashlib.sha256(queries.tobytes() + self._labels.tobytes()).hexdigest()[:16]
        self._version = f"{model.checkpoint.version} {digest}"

    def look(self, views: Sequence[tuple[Photo, Look]]) -> list[Detections]:
        """A photo keeps the detections of these queries, and holds the proposals for any."""
        keys = [(f"{self._version} {look.region}", f"proposals {look.region}") for _, look in views]
        rows = [(photo, look.region, *key) for (photo, look), key in zip(views, keys, strict=True)]
        unknown = [row for row in rows if row[2] not in row[0].kept]
        unseen = [row for row in unknown if row[3] not in row[0].held]
        images = [photo.crop(region) for photo, region, *_ in unseen]
        for (photo, *_, held), found in zip(
            unseen, self.model.propose(images) if images else (), strict=True
        ):
            photo.held[held] = found
        for photo, region, kept, held in unknown:
            photo.kept[kept] = _packed(self.detect(photo.held[held], region))
        return [_unpacked(photo.kept[kept]) for photo, _, kept, _ in rows]

    def logits_on(self, proposals: Proposals, boxes: Floats) -> Floats:
        """(boxes, labels): each label's best logit among the proposals that lie on the box."""
        logits = proposals.logits(self._vectors[: len(self._labels)])
        overlaps = overlap(boxes, proposals.boxes)
        misfit = _MISFIT * np.minimum(overlaps - 0.8 * overlaps.max(axis=1, keepdims=True), 0)
        nearest = np.argsort(-overlaps, axis=1)[:, :_NEAREST]
        by_query = (logits[nearest] + np.take_along_axis(misfit, nearest, 1)[..., None]).max(axis=1)
        return np.maximum.reduceat(by_query, np.unique(self._labels, return_index=True)[1], axis=1)

    def detect(self, proposals: Proposals, region: Box) -> Detections:
        logits = proposals.logits(self._vectors)
        if not np.isfinite(logits).all():
            raise SensorError(f"{self.model.checkpoint.name} gave NaN. Try LOOKWISE_DTYPE=float32.")
        asked = logits[:, : len(self._labels)]
        margins = np.minimum(
            asked - logits[:, -self._default_count :].max(axis=1, keepdims=True), 0
        )
        has_area = area(proposals.boxes)[:, None] > 0
        boxes, queries = np.nonzero((asked > _LEAST_LOGIT) & (margins > _LEAST_MARGIN) & has_area)
        return Detections(
            from_region(proposals.boxes[boxes], region),
            self._labels[queries],
            asked[boxes, queries],
            margins[boxes, queries],
        )


def _packed(found: Detections) -> bytes:
    """Many labels share a box, so this deflates well."""
    rows = np.column_stack([found.boxes, found.labels, found.logits, found.margins])
    return zlib.compress(rows.astype(np.float32).T.tobytes(), 1)


def _unpacked(content: bytes) -> Detections:
    *corners, labels, logits, margins = np.frombuffer(zlib.decompress(content), np.float32).reshape(
        7, -1
    )
    return Detections(np.column_stack(corners), labels.astype(np.intp), logits, margins)

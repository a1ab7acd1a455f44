"""The detector sensor: one pass over a region gives boxes for every object asked about."""

from collections.abc import Sequence

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.boxes import Box, area, from_region
from lookwise.core.errors import SensorError
from lookwise.core.looks import Detections, Look
from lookwise.media.photos import Photo
from lookwise.sensors.owlvit import OwlVit, Proposals

# What is below either of these has a probability of under 1% whatever else is known.
_LEAST_LOGIT, _LEAST_MARGIN = -5.0, -4.5


class DetectorSensor:
    def __init__(
        self, model: OwlVit, queries: Floats, labels: Sequence[int], defaults: Floats
    ) -> None:
        """`queries` are unit vectors for `labels`. The `defaults` compete for every box."""
        self._model = model
        self._labels = np.array(labels)
        self._vectors = (
            queries if np.array_equal(queries, defaults) else np.concatenate([queries, defaults])
        )
        self._default_count = len(defaults)

    def look(self, views: Sequence[tuple[Photo, Look]]) -> list[Detections]:
        proposals = self._model.propose([photo.crop(look.region) for photo, look in views])
        return [
            self.detect(found, look.region)
            for found, (_, look) in zip(proposals, views, strict=True)
        ]

    def detect(self, proposals: Proposals, region: Box) -> Detections:
        logits = proposals.logits(self._vectors)
        if not np.isfinite(logits).all():
            raise SensorError(
                f"{self._model.checkpoint.name} gave NaN. Try LOOKWISE_DTYPE=float32."
            )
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

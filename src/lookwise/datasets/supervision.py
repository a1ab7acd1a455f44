"""Detections to and from the supervision library's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lookwise.core.errors import SetupError, UsageError
from lookwise.core.results import Result
from lookwise.datasets.annotations import Annotations, Builder, Picture


def from_supervision(
    detections: Any, names: Sequence[str] | Mapping[int, str] | None = None
) -> Annotations:
    """One `supervision.Detections`, a list of them, or a mapping from file names to them.

    Labels come from `names` by class id or, without it, from each one's `class_name`.
    """
    if not isinstance(detections, Mapping):
        detections = dict(enumerate([detections] if hasattr(detections, "xyxy") else detections))
    builder = Builder()
    for name, found in detections.items():
        image = builder.picture(Picture(name, str(name)))
        labels = _labels(found, names) if len(found) else []
        scores = np.full(len(found), np.nan) if found.confidence is None else found.confidence
        for label, box, score in zip(labels, found.xyxy, scores, strict=True):
            builder.add(image, str(label), box, score)
    return builder.build("supervision")


def _labels(found: Any, names: Sequence[str] | Mapping[int, str] | None) -> Sequence[str]:
    try:
        return (
            found.data["class_name"] if names is None else [names[int(n)] for n in found.class_id]
        )
    except (LookupError, TypeError) as error:
        raise UsageError("Give `names` with a name for each class id.") from error


def to_supervision(source: Result | Annotations) -> Any:
    """A result of `see` as `supervision.Detections`, or annotations as a list with one an image."""
    try:
        from supervision import Detections
    except ModuleNotFoundError as error:
        raise SetupError("This needs supervision: run `pip install supervision`.") from error
    if isinstance(source, Result):
        builder = Builder()
        image = builder.picture(Picture(0, "", source.width, source.height))
        for found in source.checked().objects or ():
            builder.add(image, found.label, found.box_xyxy, found.probability)
        return to_supervision(builder.build("see"))[0]
    if source.is_relative and np.isnan(source.sizes).any():
        raise UsageError("supervision's boxes are in pixels, and these images' sizes are unknown.")
    boxes, names = source.boxes().astype(np.float32), np.array(source.labels, str)
    return [
        Detections(
            boxes[rows],
            confidence=None if np.isnan(source.scores[rows]).any() else source.scores[rows],
            class_id=source.label[rows],
            data={"class_name": names[source.label[rows]]},
        )
        for rows in source.rows_by_image()[: len(source.pictures)]
    ]

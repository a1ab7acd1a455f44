"""Detections that were made earlier, as a sensor that a dialogue can ask."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lookwise.core.answers import Answer, read_answer
from lookwise.core.boxes import WHOLE_PHOTO, Box, from_pixels
from lookwise.core.errors import UsageError
from lookwise.core.labels import Label
from lookwise.core.results import Result
from lookwise.knowledge.vocabularies import meaning
from lookwise.runtime.label_lists import LabelList, read_labels


class Recorded:
    """A result of `see`, a mapping from labels to answers, or rows of (label, score[, box]).

    An object with no detection scores 0. With `known`, the labels that the detector looked for,
    any other object gets "can't tell".
    """

    def __init__(
        self,
        detections: Result | Mapping[str, Any] | Iterable[Sequence[Any]],
        known: LabelList | None = None,
    ) -> None:
        self._known = None if known is None else set(map(meaning, read_labels(known)))
        self._answers: dict[str, Any] = {}
        if isinstance(detections, Mapping):
            self._answers = {meaning(Label.parse(text)): detections[text] for text in detections}
            return
        for text, score, *box in _rows(detections):
            sightings = self._answers.setdefault(meaning(Label.parse(text)), [])
            sightings.append((score, box[0] if box else None))

    def __call__(self, label: str, region: Box = WHOLE_PHOTO) -> Answer:
        name = meaning(Label.parse(label))
        is_known = self._known is None or name in self._known
        return read_answer(self._answers.get(name, [] if is_known else None), label, region)


def _rows(detections: Result | Iterable[Sequence[Any]]) -> Iterable[Sequence[Any]]:
    if not isinstance(detections, Result):
        rows = list(detections)
        if any(isinstance(row, str) or len(row) not in (2, 3) for row in rows):
            raise UsageError("A detection is (label, score) or (label, score, box).")
        return rows
    if detections.objects is None:
        raise UsageError("This result has no objects: it failed, or they were not asked for.")
    size = (detections.width, detections.height)
    return [(o.label, o.probability, from_pixels(o.box_xyxy, *size)) for o in detections.objects]

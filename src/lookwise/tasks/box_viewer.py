"""The pretrained models, set up to judge other people's boxes against a list of labels."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.boxes import WHOLE_PHOTO, area, as_box
from lookwise.core.knowing import KnowledgeSource, Labels
from lookwise.core.looks import IMAGE_TEXT, Glance, Look
from lookwise.core.progress import Progress
from lookwise.media.photos import Photo
from lookwise.reasoning.objects import Found
from lookwise.reasoning.second_looks import object_zoom
from lookwise.sensors.checkpoints import batch_size
from lookwise.sensors.detector import DetectorSensor
from lookwise.sensors.siglip import DEFAULT_MODEL
from lookwise.tasks.fitted import load_calibration
from lookwise.tasks.see_setup import Lists, Setup

Item = TypeVar("Item")


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, batch_size())), [])


class BoxViewer:
    def __init__(self, labels: Labels, source: KnowledgeSource, progress: Progress) -> None:
        self._count = len(labels)
        self.setup = Setup(
            Lists(objects=labels), ["objects"], DEFAULT_MODEL, source, load_calibration(), progress
        )
        self._image_text = self.setup.image_text_sensor()

    @cached_property
    def _detector(self) -> DetectorSensor:
        return self.setup.detector_sensor()

    def glances(self, photos: Sequence[Photo]) -> list[Glance]:
        return self._image_text.look([(photo, Look(IMAGE_TEXT)) for photo in photos])

    def crops(self, photo: Photo, boxes: Floats) -> Floats:
        """(boxes, labels): the image-text model's scores for each box, with a little around it."""
        size = (photo.width, photo.height)
        looks = [(photo, Look(IMAGE_TEXT, object_zoom(as_box(box), size))) for box in boxes]
        glances = [glance for batch in batches(looks) for glance in self._image_text.look(batch)]
        return np.array([g.objects[: self._count] for g in glances]).reshape(-1, self._count)

    def detect(
        self, photos: Sequence[Photo], glances: Sequence[Glance], boxes: Sequence[Floats]
    ) -> Iterator[tuple[Floats, Found]]:
        """For each photo, the detector's logits on the given boxes, and what it finds itself."""
        detector, model = self._detector, self.setup.objects
        assert model is not None
        proposals = detector.model.propose([photo.image for photo in photos])
        for proposed, glance, given in zip(proposals, glances, boxes, strict=True):
            found = model.settle([detector.detect(proposed, WHOLE_PHOTO)], glance, 0.5)
            logits = detector.logits_on(proposed, given)[:, : self._count]
            logits[area(given) == 0] = 0
            yield logits, found.where(found.labels < self._count)

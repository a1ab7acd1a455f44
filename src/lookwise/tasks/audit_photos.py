"""What the pixels say of a data set's annotations, and what they show that has none."""

import os

import numpy as np

from lookwise.core.arrays import Floats, log_sum_exp
from lookwise.core.boxes import containment, overlap
from lookwise.core.knowing import KnowledgeSource, Labels
from lookwise.core.progress import Progress
from lookwise.datasets.annotations import Annotations
from lookwise.knowledge.vocabularies import is_animal, is_person
from lookwise.reasoning.objects import Found
from lookwise.reasoning.suspicion import PIXEL_CLUES
from lookwise.tasks.box_viewer import BoxViewer, batches
from lookwise.tasks.dataset_photos import Annotated, DatasetPhotos

Missed = tuple[int, int, Floats, float]
"""An image, a label, a box in upright pixels, and the probability that it should be annotated."""

# A label that the detector gives half of a box's probability needs no crop.
_VOUCHED = np.log(0.5)
_MOST_CROPS_OF_LABEL = 3
_LIKELY_MISSED, _CROP_AGREES = 0.7, np.log(0.3)
_SAME_PLACE, _COVERED = 0.5, 0.5
_TOUCHING, _SAME_THING = 0.05, 0.8
_HOPELESS = -12.0


def look_at_annotations(
    data: Annotations,
    labels: Labels,
    folder: str | os.PathLike[str],
    source: KnowledgeSource,
    progress: Progress,
) -> tuple[dict[str, Floats], list[Missed], list[str]]:
    """The clues of `PIXEL_CLUES`, the unlabelled objects, and why any photo was not read."""
    photos, viewer = DatasetPhotos(data, folder), BoxViewer(labels, source, progress)
    clues = {name: np.zeros((len(data), len(labels)), np.float16) for name in PIXEL_CLUES}
    people, animals = (np.array(list(map(test, labels))) for test in (is_person, is_animal))
    has_boxes, missed, done = not np.isnan(data.corners).all(), [], 0
    for batch in batches(photos.read(range(len(data.pictures)))):
        images = [each.photo for each in batch]
        glances = viewer.glances(images)
        for each, glance in zip(batch, glances, strict=True):
            for name in PIXEL_CLUES:
                clues[name][each.rows] = _shares(glance.objects[None, : len(labels)])
        detected = (
            viewer.detect(images, glances, [each.boxes for each in batch]) if has_boxes else ()
        )
        for each, (logits, detections) in zip(batch, detected, strict=False):
            is_boxed = ~np.isnan(data.corners[each.rows, 0])
            rows, boxes, shares = (
                each.rows[is_boxed],
                each.boxes[is_boxed],
                _shares(logits[is_boxed]),
            )
            clues["detector"][rows] = clues["crop"][rows] = shares
            doubtful = _doubtful(data.label[rows], shares)
            clues["crop"][rows[doubtful]] = _shares(viewer.crops(each.photo, boxes[doubtful]))
            for table in clues.values():
                table[rows] = _without_neighbours(table[rows], boxes, data.label[rows])
            found = _unannotated(detections.where(detections.labels < len(data.labels)), each, data)
            on_person = (
                containment(found.boxes, each.boxes[people[data.label[each.rows]]]) > _COVERED
            ).any(axis=1)
            found = found.where(~(animals[found.labels] & on_person))
            scores = viewer.crops(each.photo, found.boxes)
            known = np.vstack([boxes, detections.boxes]), np.r_[data.label[rows], detections.labels]
            agreement = _shares(_without_contents(scores, found, *known))
            missed += [
                (
                    each.image,
                    int(label),
                    box * ([each.photo.width, each.photo.height] * 2),
                    float(chance * np.exp(shares[label] / 4)) * 0.8,
                )
                for box, label, chance, shares in zip(
                    found.boxes, found.labels, found.probabilities, agreement, strict=True
                )
                if shares[label] > _CROP_AGREES
            ]
        done += len(batch)
        progress("Photos", done, len(data.pictures))
    return clues, missed, list(photos.failures.values())


def _shares(logits: Floats) -> Floats:
    return np.maximum(logits - log_sum_exp(logits)[:, None], _HOPELESS) if len(logits) else logits


def _without_neighbours(shares: Floats, boxes: Floats, own: np.ndarray) -> Floats:
    """A tie's box shows the person who wears it, which is no reason to doubt the tie."""
    inside = containment(boxes, boxes)
    rows, others = np.nonzero((inside > _TOUCHING) & (overlap(boxes, boxes) < _SAME_THING))
    shares[rows, own[others]] = np.minimum(shares[rows, own[others]], shares[rows, own[rows]])
    return shares


def _without_contents(scores: Floats, found: Found, boxes: Floats, labels: np.ndarray) -> Floats:
    """A saucer's crop also shows the cup on it, which is no reason to doubt the saucer."""
    is_inside = (containment(boxes, found.boxes) > _COVERED) & (labels[:, None] != found.labels)
    others, rows = np.nonzero(is_inside & (overlap(boxes, found.boxes) < _SAME_THING))
    scores[rows, labels[others]] = -np.inf
    return scores


def _doubtful(own: np.ndarray, shares: Floats) -> list[int]:
    """For each label, the few boxes that the detector believes least."""
    belief, chosen = shares[np.arange(len(own)), own], []
    for label in np.unique(own):
        rows = np.flatnonzero((own == label) & (belief < _VOUCHED))
        chosen += rows[np.argsort(belief[rows])][:_MOST_CROPS_OF_LABEL].tolist()
    return chosen


def _unannotated(found: Found, each: Annotated, data: Annotations) -> Found:
    """Sure detections that no annotation is about, nor a surer detection."""
    found = found.where(found.probabilities >= _LIKELY_MISSED)
    same_label = found.labels[:, None] == data.label[each.rows]
    nested = np.maximum(
        containment(found.boxes, each.boxes), containment(each.boxes, found.boxes).T
    )
    is_known = (overlap(found.boxes, each.boxes) > _SAME_PLACE) | (same_label & (nested > _COVERED))
    is_repeat = np.tril(overlap(found.boxes, found.boxes) > _SAME_PLACE, -1)
    return found.where(~is_known.any(axis=1) & ~is_repeat.any(axis=1))

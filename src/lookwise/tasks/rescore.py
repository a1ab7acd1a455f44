"""`rescore`: revise any detector's scores by what else is in each image."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lookwise.core.arrays import Floats, Indices, sigmoid
from lookwise.core.errors import DatasetError, UsageError
from lookwise.core.knowing import KnowledgeSource, Role
from lookwise.core.progress import Progress, no_progress
from lookwise.datasets.annotations import Annotations
from lookwise.knowledge.vocabularies import default_labels, is_person
from lookwise.reasoning.box_clues import CLUES, BoxContext, weighed, worth_cropping
from lookwise.runtime.files import Paths, refuse_overwriting
from lookwise.tasks.ask import Knowledge, as_knowledge
from lookwise.tasks.datasets import DatasetSource, Mapping, open_dataset
from lookwise.tasks.fitted import load_calibration

MOST_LABELS = 5_000
_EDGE = 1e-7


@dataclass(frozen=True)
class Rescored:
    """The detections, in their order, with revised scores; and why any photo was not read."""

    annotations: Annotations
    unread: list[str]

    @property
    def scores(self) -> Floats:
        return self.annotations.scores


def rescore(
    detections: DatasetSource,
    *,
    out: str | os.PathLike[str] | None = None,
    dataset: DatasetSource | None = None,
    images: str | os.PathLike[str] | None = None,
    lower_people: bool = False,
    mapping: Mapping | None = None,
    knowledge: Knowledge | Paths | None = None,
    prior: str | None = None,
    progress: Progress = no_progress,
) -> Rescored:
    """With `out`, they are also written in the format that they came in."""
    named_by = None if dataset is None else open_dataset(dataset)
    data = open_dataset(detections, mapping, named_by)
    _check(data)
    if out is not None:
        _check_out(Path(out), data, named_by)
    clues, unread = gather_clues(data, as_knowledge(knowledge, prior).source, images, progress)
    scores = revised(data, clues, lower_people)
    if out is not None and data.rewrite:
        data.rewrite(scores, Path(out))
    return Rescored(replace(data, scores=scores), unread)


def revised(data: Annotations, clues: Floats, lower_people: bool) -> Floats:
    logits = log_odds(np.nan_to_num(data.scores, nan=1))
    shifts = weighed(clues, load_calibration().rescoring, data.label, logits)
    scores = np.where(
        np.isin(data.scores, (0, 1)), data.scores, sigmoid(log_odds(data.scores) + shifts)
    )
    people = np.array(
        [is_person(label) and not lower_people for label in data.parsed_labels()], bool
    )
    return np.where(people[data.label], np.maximum(scores, data.scores), scores)


def log_odds(scores: Floats) -> Floats:
    scores = scores.clip(_EDGE, 1 - _EDGE)
    return np.log(scores / (1 - scores))


def gather_clues(
    data: Annotations,
    source: KnowledgeSource,
    images: str | os.PathLike[str] | None,
    progress: Progress,
) -> tuple[Floats, list[str]]:
    """Each detection's clues, and why any photo was not read. What has no score is sure."""
    clues, logits = np.zeros((len(data), CLUES)), log_odds(np.nan_to_num(data.scores, nan=1))
    if not len(data):
        return clues, []
    context = BoxContext.ask(source, data.parsed_labels(), default_labels(Role.SCENE))
    remaining = {image: rows for image, rows in enumerate(data.rows_by_image()) if len(rows)}
    unread: list[str] = []
    if images is not None:
        total = len(remaining)
        for image, seen in _with_photos(data, logits, context, source, images, unread, progress):
            clues[remaining.pop(image)] = seen
            progress("Photos", total - len(remaining), total)
    for rows in remaining.values():
        clues[rows] = context.clues(data.corners[rows], data.label[rows], logits[rows])
    return clues, unread


def _with_photos(
    data: Annotations,
    logits: Floats,
    context: BoxContext,
    source: KnowledgeSource,
    folder: str | os.PathLike[str],
    unread: list[str],
    progress: Progress,
) -> Iterator[tuple[int, Floats]]:
    from lookwise.tasks.box_viewer import BoxViewer, batches
    from lookwise.tasks.dataset_photos import DatasetPhotos

    photos = DatasetPhotos(replace(data, pictures=[replace(p) for p in data.pictures]), folder)
    viewer = BoxViewer(data.parsed_labels(), source, progress)
    for batch in batches(photos.read(np.unique(data.image).tolist())):
        for each, glance in zip(batch, viewer.glances([e.photo for e in batch]), strict=True):
            boxes = np.where(np.isnan(data.corners[each.rows]), np.nan, each.boxes)
            chosen: Indices = worth_cropping(boxes, sigmoid(logits[each.rows]))
            crops = chosen, viewer.crops(each.photo, boxes[chosen])
            yield (
                each.image,
                context.clues(boxes, data.label[each.rows], logits[each.rows], glance, crops),
            )
    unread += photos.failures.values()


def _check(data: Annotations) -> None:
    if len(data) and np.isnan(data.scores).all():
        raise DatasetError(
            "These annotations have no scores to revise. To check labels, use audit."
        )
    if len(wrong := data.scores[(data.scores < 0) | (data.scores > 1)]):
        raise DatasetError(f"Scores must be from 0 to 1, and one is {wrong[0]:g}.")
    if len(data.labels) > MOST_LABELS:
        raise DatasetError(
            f"Rescoring takes at most {MOST_LABELS:,} labels, not {len(data.labels):,}."
        )


def _check_out(out: Path, data: Annotations, dataset: Annotations | None) -> None:
    if data.rewrite is None:
        raise UsageError(
            f"Detections from {data.format} cannot be written. Use the scores instead."
        )
    inputs = [*data.files, *(dataset.files if dataset else ())]
    refuse_overwriting(out, inputs)
    if out.is_dir() and (
        held := next((p for p in inputs if out.resolve() in p.resolve().parents), None)
    ):
        raise UsageError(
            f"{out} holds {held}, which could be overwritten. Write to another folder."
        )

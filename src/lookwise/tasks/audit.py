"""`audit`: rank a data set's annotations by how little they belong."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from lookwise.core.arrays import Floats, Indices, best_first
from lookwise.core.errors import DatasetError
from lookwise.core.findings import NO_CONTEXT, UNLABELLED, Finding
from lookwise.core.knowing import KnowledgeSource, Labels, Role
from lookwise.core.labels import Label
from lookwise.core.progress import Progress, no_progress
from lookwise.core.results import Ranked
from lookwise.datasets.annotations import Annotations
from lookwise.datasets.reading import CLASS_FOLDERS
from lookwise.knowledge.phrasing import default_phrasing
from lookwise.knowledge.vocabularies import default_labels, is_animal, is_person, meaning
from lookwise.reasoning.company import Groups
from lookwise.reasoning.context import mutual_lift
from lookwise.reasoning.fit_of_labels import LabelFit, Text
from lookwise.reasoning.suspicion import CAUSES, Verdicts, judge_labels
from lookwise.render.reasons import reason
from lookwise.runtime.files import Paths
from lookwise.runtime.garbage import no_collection
from lookwise.tasks.ask import Knowledge, as_knowledge
from lookwise.tasks.datasets import DatasetSource, Mapping, open_dataset

MOST_LABELS = 5_000
SUSPECT = 0.2
# A set with few labels is lent common objects, or its odd one out would have no rival.
_FEWEST_LABELS, _IMAGES_LENT = 80, 20.0
_IMAGES_OF_TEXT = 2.0
_WORTH_SUGGESTING = 0.05
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Audit:
    """Iterate over it for a `Finding` on each annotation, most suspect first.

    `unread` has a message for each photo that could not be looked at.
    """

    annotations: Annotations
    images: Path | None
    unread: list[str]
    _labels: Labels
    _verdicts: Verdicts
    _missed: Sequence[tuple[int, int, Floats, float]]

    def __len__(self) -> int:
        return len(self.annotations) + len(self._missed)

    def __iter__(self) -> Iterator[Finding]:
        for _, findings in self.batches():
            yield from findings

    @property
    def suspects(self) -> int:
        return int(self._is_suspect.sum()) + len(self._missed)

    @cached_property
    def _is_suspect(self) -> np.ndarray:
        """Rarity alone is no reason."""
        verdicts = self._verdicts
        is_only_rare = (verdicts.companions[:, 0] < 0) & (
            verdicts.cause == list(CAUSES).index("rare_label")
        )
        return (verdicts.suspicion >= SUSPECT) & ~is_only_rare[verdicts.verdict]

    @property
    def has_context(self) -> bool:
        return bool((self._verdicts.companions >= 0).any())

    def batches(self) -> Iterator[tuple[list[int], list[Finding]]]:
        """The findings in order, with each one's row; past the last row are the unlabelled."""
        order, boxes = best_first(self._suspicion), self.annotations.boxes()
        parts = np.split(order, range(_ROWS_AT_ONCE, len(order), _ROWS_AT_ONCE))
        return (self._batch(rows, boxes) for rows in parts)

    def leading(self, most: int) -> tuple[list[int], list[Finding]]:
        """As the first batch, with one box standing for those that share its verdict."""
        verdict = np.append(self._verdicts.verdict, -1 - np.arange(len(self._missed)))
        order = best_first(self._suspicion)
        first = np.sort(np.unique(verdict[order], return_index=True)[1])
        return self._batch(order[first[:most]], self.annotations.boxes())

    @property
    def _suspicion(self) -> Floats:
        return np.append(self._verdicts.suspicion, [missed[3] for missed in self._missed])

    def _batch(self, rows: Indices, boxes: Floats) -> tuple[list[int], list[Finding]]:
        size, numbers = len(self.annotations), rows.tolist()
        with no_collection():
            labelled = iter(self._findings(rows[rows < size], boxes))
            return numbers, [
                next(labelled) if r < size else self._unlabelled(r - size) for r in numbers
            ]

    def image_of(self, row: int) -> int:
        size = len(self.annotations)
        return int(self.annotations.image[row]) if row < size else self._missed[row - size][0]

    def _findings(self, rows: Indices, boxes: Floats) -> list[Finding]:
        data, verdicts = self.annotations, self._verdicts
        names = [label.text for label in self._labels]
        phrases = [default_phrasing().noun_phrase(label) for label in self._labels]
        distinct, first, to_distinct = np.unique(verdicts.verdict[rows], True, True)
        issues = np.array([*CAUSES, None, NO_CONTEXT])
        is_alone = (verdicts.companions[distinct, 0] < 0) & (self.images is None)
        is_suspect = self._is_suspect[rows[first]]
        shared = []
        for label, issue, suggested, chances, companions in zip(
            data.label[rows[first]].tolist(),
            issues[np.where(is_suspect, verdicts.cause[distinct], len(CAUSES) + is_alone)].tolist(),
            verdicts.suggestions[distinct].tolist(),
            verdicts.chances[distinct].astype(float).round(3).tolist(),
            verdicts.companions[distinct].tolist(),
            strict=True,
        ):
            fitting = [
                Ranked(names[at], chance)
                for at, chance in zip(suggested, chances, strict=True)
                if chance >= _WORTH_SUGGESTING
            ] if issue in CAUSES else []  # fmt: skip
            rival = phrases[suggested[0]] if fitting else None
            why = reason(issue, phrases[label], [names[at] for at in companions if at >= 0], rival)
            shared.append((names[label], issue, fitting, why))
        pictures = [data.pictures[image] for image in data.image[rows].tolist()]
        return [
            Finding(
                p.id,
                data.ids[row],
                name,
                box if box[0] == box[0] else None,
                issue,
                chance,
                fitting,
                why,
                p.file,
            )
            for p, row, box, chance, (name, issue, fitting, why) in zip(
                pictures,
                rows.tolist(),
                boxes[rows].round(4).tolist(),
                verdicts.suspicion[rows].round(9).tolist(),
                map(shared.__getitem__, to_distinct.tolist()),
                strict=True,
            )
        ]

    def _unlabelled(self, number: int) -> Finding:
        image, label, box, chance = self._missed[number]
        picture, thing = self.annotations.pictures[image], self._labels[label]
        corners = box.round(1).tolist()
        why = f"{default_phrasing().noun_phrase(thing)} that has no annotation"
        fitting = [Ranked(thing.text, round(chance, 3))]
        return Finding(
            picture.id,
            None,
            thing.text,
            corners,
            UNLABELLED,
            round(chance, 9),
            fitting,
            why,
            picture.file,
        )


def audit(
    dataset: DatasetSource,
    *,
    images: str | os.PathLike[str] | None = None,
    mapping: Mapping | None = None,
    knowledge: Knowledge | Paths | None = None,
    prior: str | None = None,
    progress: Progress = no_progress,
) -> Audit:
    """Judge each label by text, by the set's other images and, with `images`, by the pixels."""
    source, data = as_knowledge(knowledge, prior).source, open_dataset(dataset, mapping)
    if len(data.labels) > MOST_LABELS:
        raise DatasetError(
            f"An audit takes at most {MOST_LABELS:,} labels, not {len(data.labels):,}."
        )
    if images is None and data.format == CLASS_FOLDERS and isinstance(dataset, str | os.PathLike):
        images = dataset
    labels = with_rivals(source, data.parsed_labels())
    seen: dict[str, Floats] = {}
    missed, unread = [], []  # type: ignore[var-annotated]
    if images is not None and len(data):
        from lookwise.tasks.audit_photos import look_at_annotations

        data = replace(data, pictures=[replace(picture) for picture in data.pictures])
        seen, missed, unread = look_at_annotations(data, labels, images, source, progress)
    verdicts = judge(data, labels, source, seen)
    return Audit(data, None if images is None else Path(images), unread, labels, verdicts, missed)


def with_rivals(source: KnowledgeSource, own: Labels) -> list[Label]:
    meanings, room = set(map(meaning, own)), max(_FEWEST_LABELS - len(own), 0)
    others = [label for label in default_labels(Role.OBJECT) if label.name not in meanings]
    return [*own, *(others[at] for at in best_first(source.log_prior(Role.OBJECT, others))[:room])]


def judge(
    data: Annotations, labels: Labels, source: KnowledgeSource, seen: dict[str, Floats]
) -> Verdicts:
    if not len(data):
        return Verdicts(np.empty(0), *[np.empty(0, np.intp)] * 2, *[np.empty((0, 3), np.intp)] * 3)  # type: ignore[arg-type]
    prior, real = np.exp(source.log_prior(Role.OBJECT, labels)), len(data.labels)
    images = _IMAGES_OF_TEXT * prior / prior[:real].mean()
    images[real:] *= _IMAGES_LENT / max(images[real:].sum(), 1e-9)
    boxes = data.fractions()
    if np.isnan(boxes[~np.isnan(data.corners)]).any():
        # Without the images' sizes, boxes can still be compared in the file's own pixels.
        boxes = data.corners / np.nanmax(data.corners)
    groups = Groups.of(data.image, data.label, len(labels))
    fit = LabelFit(groups, boxes, Text(mutual_lift(source, labels), images))
    people, animals = (np.array(list(map(test, labels))) for test in (is_person, is_animal))
    return judge_labels(groups, fit, seen, real, np.outer(people, animals))

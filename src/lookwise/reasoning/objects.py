"""From the detector's raw boxes to objects: duplicates suppressed, and a probability for each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from lookwise.core.arrays import Floats, Indices, sigmoid
from lookwise.core.boxes import area, containment, overlap, suppress
from lookwise.core.calibration import BoxWeights
from lookwise.core.looks import Detections

_SAME_OBJECT, _SAME_PLACE, _INSIDE = 0.45, 0.7, 0.9
LEAST_PROBABILITY, _POSSIBLE, _LIKELY = 0.01, 0.1, 0.4
# With no look at the whole image, an object gets the score of a typical one that is there.
_TYPICAL_WHOLE_IMAGE = -5.0
_WHOLE_VIEW = 0.85
_CLEARLY_IN_VIEW = np.log(0.1)


@dataclass(frozen=True)
class Found:
    """Best first."""

    boxes: Floats
    labels: Indices
    probabilities: Floats

    def where(self, chosen: np.ndarray) -> "Found":
        return Found(self.boxes[chosen], self.labels[chosen], self.probabilities[chosen])


NOTHING_FOUND = Found(np.empty((0, 4)), np.empty(0, np.intp), np.empty(0))


@dataclass(frozen=True)
class ObjectModel:
    """`names` has one for each label, and None for a label that is only looked for, not reported.

    `animals` is given for the default vocabulary, whose labels compete for each box. A user's
    labels never do, so one more label in a list changes no other's probability.
    """

    names: Sequence[str | None]
    person: int
    weights: BoxWeights
    sought: Indices
    """The labels that the detector is asked about."""
    animals: np.ndarray | None = None

    def presence(self, found: Found, shares: Floats | float = 1.0) -> Floats:
        """Each label's best probability, of which a box has its share; NaN if it was not sought."""
        best = np.full(len(self.names), np.nan)
        best[self.sought] = 0
        is_likely = found.probabilities >= _POSSIBLE
        np.maximum.at(best, found.labels[is_likely], (found.probabilities * shares)[is_likely])
        return best

    def features(
        self, looks: Sequence[Detections], whole_image: Floats | None, least: float
    ) -> tuple[Detections, Floats]:
        """Each label's boxes without duplicates, and what `weights` weighs for each.

        Boxes that cannot reach the probability `least` are dropped first, to save time.
        """
        columns = [
            np.concatenate([getattr(look, f.name) for look in looks]) for f in fields(Detections)
        ]
        every = Detections(*columns)
        best = np.full(len(self.names), -np.inf)
        np.maximum.at(best, every.labels, every.logits)
        is_person = every.labels == self.person
        if whole_image is None:
            whole_image = np.full(len(self.names), _TYPICAL_WHOLE_IMAGE)
        context = np.where(is_person, 0, np.minimum(whole_image[every.labels], 0))
        gaps = every.logits - best[every.labels]
        features = np.stack(
            [every.logits, every.margins, context, gaps, is_person, np.ones(len(gaps))], axis=1
        )

        likely = np.flatnonzero(sigmoid((features * self.weights).sum(axis=1)) >= least)
        kept = [np.empty(0, np.intp)]
        for label in np.unique(every.labels[likely]):
            rows = likely[every.labels[likely] == label]
            boxes = every.boxes[rows]
            nested = containment(boxes, boxes) > _INSIDE
            duplicates = (overlap(boxes, boxes) > _SAME_OBJECT) | nested | nested.T
            kept.append(rows[suppress(every.logits[rows], duplicates)])
        chosen = np.concatenate(kept)
        return Detections(*(column[chosen] for column in columns)), features[chosen]

    def settle(
        self, looks: Sequence[Detections], whole_image: Floats | None, threshold: float
    ) -> Found:
        """`whole_image` holds the image-text model's score for each label."""
        least = float(np.clip(threshold, LEAST_PROBABILITY, _POSSIBLE))
        detections, features = self.features(looks, whole_image, least)
        found = Found(
            detections.boxes, detections.labels, sigmoid(features @ np.array(self.weights))
        )
        found = found.where(np.argsort(-found.probabilities, kind="stable"))
        return (
            found
            if self.animals is None
            else self._one_label_a_box(found, self.animals, whole_image)
        )

    def _one_label_a_box(
        self, found: Found, animals: np.ndarray, whole_image: Floats | None
    ) -> Found:
        is_vouched = np.zeros(len(found.labels), bool)
        if whole_image is not None:
            is_vouched = whole_image[found.labels] > _CLEARLY_IN_VIEW
        is_person = found.labels == self.person
        sure, possible = (
            found.boxes[is_person & (found.probabilities > p)] for p in (_LIKELY, _POSSIBLE)
        )
        # An animal's name never lands on a person, and within one only if the whole image agrees.
        on_person = (overlap(found.boxes, sure) > _SAME_PLACE).any(axis=1)
        in_person = (containment(found.boxes, possible) > _SAME_PLACE).any(axis=1)
        misplaced = animals[found.labels] & (on_person | (in_person & ~is_vouched))
        # A box around everything is the detector's guess at the scene: a kitchen as a "dollhouse".
        is_scene = (area(found.boxes) > _WHOLE_VIEW) & ~is_vouched & ~is_person
        found = found.where(~(misplaced | is_scene))

        duplicates = (overlap(found.boxes, found.boxes) > _SAME_PLACE) & (
            found.labels != self.person
        )
        return found.where(suppress(found.probabilities, duplicates))

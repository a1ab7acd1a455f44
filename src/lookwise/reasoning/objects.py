"""From the detector's raw boxes to objects: duplicates suppressed, and a probability for each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from lookwise.core.arrays import Floats, Indices, best_first, sigmoid
from lookwise.core.boxes import area, containment, overlap, suppress
from lookwise.core.calibration import BoxWeights, ClueWeights
from lookwise.core.looks import Detections, Glance
from lookwise.reasoning.box_clues import BoxContext

_SAME_OBJECT, _SAME_PLACE, _INSIDE = 0.45, 0.7, 0.9
LEAST_PROBABILITY, _POSSIBLE, _LIKELY = 0.01, 0.1, 0.4
_MOST_FROM_CLUES, _FROM_CONTEXT = 1.5, ClueWeights._fields.index("company")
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
    labels never do, so one more label in a list changes the others only as their context.
    """

    names: Sequence[str | None]
    person: int
    weights: BoxWeights
    clue_weights: ClueWeights
    context: BoxContext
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
        self, looks: Sequence[Detections], glance: Glance | None, least: float
    ) -> tuple[Detections, Floats]:
        """Each label's boxes without duplicates, and what `weights` and `clue_weights` weigh.

        Boxes that cannot reach the probability `least` are dropped first, to save time.
        """
        columns = [
            np.concatenate([getattr(look, f.name) for look in looks]) for f in fields(Detections)
        ]
        every = Detections(*columns)
        is_person = every.labels == self.person
        own = np.stack([every.logits, every.margins, is_person, np.ones(len(is_person))], axis=1)
        alone = own @ np.array(self.weights)
        likely = np.flatnonzero(sigmoid(alone + _MOST_FROM_CLUES) >= least)
        # Many labels share a box, so each two boxes are compared only once.
        boxes, place = np.unique(every.boxes[likely], axis=0, return_inverse=True)
        nested = containment(boxes, boxes) > _INSIDE
        duplicates = (overlap(boxes, boxes) > _SAME_OBJECT) | nested | nested.T
        kept, labels = [np.empty(0, np.intp)], every.labels[likely]
        for label in np.unique(labels):
            rows, at = likely[labels == label], place.ravel()[labels == label]
            kept.append(rows[suppress(every.logits[rows], duplicates[at][:, at])])
        chosen = np.concatenate(kept)
        clues = self.context.clues(every.boxes[chosen], every.labels[chosen], alone[chosen], glance)
        # A person in an odd place is the one that matters.
        clues[is_person[chosen], _FROM_CONTEXT:] = 0
        return Detections(*(column[chosen] for column in columns)), np.hstack([own[chosen], clues])

    def settle(self, looks: Sequence[Detections], glance: Glance | None, threshold: float) -> Found:
        least = float(np.clip(threshold, LEAST_PROBABILITY, _POSSIBLE))
        detections, features = self.features(looks, glance, least)
        probabilities = sigmoid(features @ np.array([*self.weights, *self.clue_weights]))
        found = Found(detections.boxes, detections.labels, probabilities)
        found = found.where(best_first(probabilities)).where(np.sort(probabilities)[::-1] >= least)
        if self.animals is None:
            return found
        return self._one_label_a_box(
            found, self.animals, None if glance is None else glance.objects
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

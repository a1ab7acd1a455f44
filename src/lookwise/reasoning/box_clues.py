"""What the rest of an image says about each detected box. `see` and `rescore` both weigh these."""

from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, Indices, log_sum_exp, sigmoid, softmax
from lookwise.core.boxes import overlap, suppress
from lookwise.core.calibration import ClueWeights
from lookwise.core.knowing import KnowledgeSource, Labels, Relation
from lookwise.core.looks import Glance
from lookwise.reasoning.context import mutual_lift

CLUES = len(ClueWeights._fields)
_SAME_PLACE, _SURE = 0.6, 0.98
_CASES_OF_DOUBT = 1_000
_MOST_CROPS, _MOST_COMPARED = 8, 1_000
# The scores of the whole image, and of a crop, that count neither for a box nor against it.
_USUAL_WHOLE, _USUAL_CROP = -7.0, -2.5


@dataclass(frozen=True)
class BoxContext:
    """How far text expects two labels together, and a label in each default scene."""

    lift: Floats
    in_scene: Floats

    @classmethod
    def ask(cls, source: KnowledgeSource, labels: Labels, scenes: Labels) -> "BoxContext":
        shares = np.exp(source.log_conditional(Relation.OBJECT_SCENE, scenes, labels))
        return cls(mutual_lift(source, labels), shares / shares.mean(axis=0))

    def clues(
        self,
        boxes: Floats,
        labels: Indices,
        logits: Floats,
        glance: Glance | None = None,
        crops: tuple[Indices, Floats] | None = None,
    ) -> Floats:
        """(boxes, clues), in the order of `ClueWeights`. A box of NaN is anywhere in the image.

        `crops` are the boxes that were looked at, and their scores for every label.
        """
        clues = np.zeros((len(labels), CLUES))
        surest = np.argsort(-logits, kind="stable")[:_MOST_COMPARED]
        overlaps = np.nan_to_num(overlap(boxes, boxes[surest]))
        is_same, is_surer = labels[:, None] == labels[surest], logits[surest] > logits[:, None]
        gaps = logits - np.where(is_same, logits[surest], logits[:, None]).max(
            axis=1, initial=-np.inf
        )
        clues[:, 0] = np.maximum(gaps, -3)
        clues[:, 1] = (((overlaps - 0.3) / 0.4).clip(0, 1) * is_same * is_surer).max(
            axis=1, initial=0
        )
        # Detectors' scores differ in scale, so companions are weighed only against each other.
        sureness = sigmoid(logits[surest]) ** 2
        company = sureness * (gaps[surest] == 0) * ~is_same * (overlaps < _SAME_PLACE)
        lifts = (company * self.lift[np.ix_(labels, labels[surest])]).sum(axis=1)
        clues[:, 2] = lifts / (company.sum(axis=1) + 0.3 * sureness.max(initial=0) + 1e-30)
        if glance is not None:
            clues[:, 3] = glance.objects[labels].clip(-15, 0) - _USUAL_WHOLE
            clues[:, 4] = np.log(softmax(0.8 * glance.default_scenes) @ self.in_scene)[labels]
        if crops is not None and len(crops[0]):
            overlaps, shares = overlap(boxes, boxes[crops[0]]), crops[1] - _totals(crops[1])
            own = shares[overlaps.argmax(axis=1), labels].clip(-8, 0) - _USUAL_CROP
            clues[:, 5] = np.where(overlaps.max(axis=1) > _SAME_PLACE, own, 0)
        return clues


def _totals(scores: Floats) -> Floats:
    """Over the labels and, a little, the default objects, so that a short list has rivals too."""
    return np.logaddexp(log_sum_exp(scores), np.log(0.1))[:, None]


def weighed(clues: Floats, weights: ClueWeights, labels: Indices, logits: Floats) -> Floats:
    """What a whole file's clues add to its log-odds.

    A detector that sees the whole image has used the company already. One that does not shows
    itself: within a class, its weak detections keep far worse company than its sure ones.
    """
    sizes = np.maximum(np.bincount(labels), 1)
    company, scores = (x - (np.bincount(labels, x) / sizes)[labels] for x in (clues[:, 2], logits))
    slope = float(np.clip(company @ scores / (company @ company + _CASES_OF_DOUBT), 0, 1))
    return clues @ np.array(weights._replace(company=weights.company + slope**2))


def worth_cropping(boxes: Floats, scores: Floats) -> Indices:
    """The best few distinct places, but not those that the detector is sure of."""
    rows = np.argsort(-scores, kind="stable")[:_MOST_COMPARED]
    places = rows[suppress(scores[rows], overlap(boxes[rows], boxes[rows]) > _SAME_PLACE)]
    return places[(scores[places] < _SURE) & ~np.isnan(boxes[places, 0])][:_MOST_CROPS]

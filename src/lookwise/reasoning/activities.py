"""What an attribute's answer says of each activity: from language, and from taught clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, Indices, normalized, softmax
from lookwise.core.attributes import SCENE, Attribute, Reading
from lookwise.core.looks import Glance
from lookwise.reasoning.choice import fit_choice

_FROM_TEXT = 0.3
# Where the weights of language's scores and of the taught examples start, and how firmly.
_START, _STIFFNESS = (0.7, 0.5), 3.0
_EMBEDDING_SHARPNESS = 30.0
_TAILS = 4.0


@dataclass(frozen=True)
class ActivityLanguage:
    """`places` and `tools` are each activity's log lift for the default scenes and objects.

    `confusion` is how often one is expected to be taken for another, from how alike they sound.
    """

    places: Floats
    tools: Floats
    confusion: Floats

    def scores(self, attribute: Attribute, glance: Glance) -> Floats:
        is_scene = attribute.quantity == SCENE
        lifts, seen = (
            (self.places, glance.default_scenes)
            if is_scene
            else (self.tools, glance.default_objects)
        )
        return glance.phrases(np.arange(len(lifts))) + _FROM_TEXT * lifts @ softmax(0.7 * seen)


class Lesson:
    """One attribute's model. Its weights and `confusion` come from judging each clip by the others.

    So an attribute that does not tell the taught clips apart is neither asked nor believed.
    """

    def __init__(
        self,
        attribute: Attribute,
        language: ActivityLanguage,
        readings: Sequence[Reading],
        truth: Indices,
    ) -> None:
        self._attribute, self._language, self._size = attribute, language, len(language.confusion)
        told = [at for at, reading in enumerate(readings) if reading is not None]
        self._examples, self._truth = np.array([_vector(readings[at]) for at in told]), truth[told]
        self._weights, confusion = np.array([1.0, 0.0]), language.confusion
        self.answered = (len(told) + 0.5) / (len(readings) + 0.5)
        self.is_taught = len(np.unique(self._truth)) > 1
        if self.is_taught:
            clues = np.stack(
                [self._clues(readings[at], without) for without, at in enumerate(told)], axis=1
            )
            barred = np.zeros(clues.shape[1:], bool)
            self._weights = fit_choice(
                clues, barred, self._truth, np.array(_START), _STIFFNESS, 0.02
            ).clip(0)
            beliefs = softmax(np.tensordot(self._weights, clues, 1))
            confusion = normalized(
                np.eye(self._size)[self._truth].T @ beliefs + 0.5 * beliefs.mean(axis=0)
            )
        self.confusion = confusion

    def log_likelihoods(self, reading: Glance | Floats) -> Floats:
        return self._weights @ self._clues(reading)

    def _clues(self, reading: Reading, without: int = -1) -> Floats:
        clues = np.zeros((2, self._size), np.float32)
        if isinstance(reading, Glance):
            clues[0] = self._language.scores(self._attribute, reading)
        kept = np.arange(len(self._truth)) != without
        if kept.sum() > 1:
            clues[1] = _likeness(
                _vector(reading),
                self._examples[kept],
                self._truth[kept],
                self._size,
                isinstance(reading, Glance),
            )
        return clues - clues.mean(axis=1, keepdims=True)


def _vector(reading: Reading) -> Floats:
    assert reading is not None
    return reading.embedding[:-1] if isinstance(reading, Glance) else reading[1:]


def _likeness(
    vector: Floats, examples: Floats, truth: Indices, size: int, is_embedding: bool
) -> Floats:
    """How near each activity's examples are. One that has none is as near as the average one."""
    members = np.eye(size)[truth].T
    counts, centre = members.sum(axis=1)[:, None], examples.mean(axis=0)
    if is_embedding:
        means = members @ (examples - centre) / (counts + 1)
        return _EMBEDDING_SHARPNESS * (means @ (vector - centre) - (means**2).sum(axis=1) / 2)
    means = centre + members @ (examples - centre) / (counts + 0.1)
    within, overall = np.square(examples - means[truth]).mean(axis=0), examples.var(axis=0)
    distances = np.square(vector - means) / (within + 0.1 * overall + 1e-4)
    # Student's t, since a hand that was mistaken gives a figure that is far out.
    scores = -(_TAILS + 1) / 2 * np.log1p(distances / _TAILS).sum(axis=1)
    return np.where(counts[:, 0] > 0, scores, scores[counts[:, 0] > 0].mean())

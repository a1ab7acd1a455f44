"""Yu et al.'s hierarchical dialogue: choose a quantity, then one of its attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, softmax
from lookwise.core.attributes import ATTRIBUTES, PREPARATIONS, SEEN, Reading
from lookwise.core.looks import CLIP, Look
from lookwise.reasoning.activities import Lesson
from lookwise.reasoning.information import Questions, divergence_bits, entropy_bits
from lookwise.reasoning.scene_search import Stopping


@dataclass(frozen=True)
class Turn:
    """`alone` is the belief from this answer by itself, or None for "can't tell"."""

    attribute: int
    reading: Reading
    alone: Floats | None
    gain_bits: float
    belief: Floats


class ActivitySearch:
    """A stepper over the attributes that have a lesson. An `order` replaces its own choice."""

    def __init__(
        self, lessons: Mapping[int, Lesson], stopping: Stopping, order: Sequence[int] | None = None
    ) -> None:
        self._lessons, self._stopping, self._order = lessons, stopping, order
        confusions = np.stack([lesson.confusion for lesson in lessons.values()], axis=1)
        self._questions = Questions(confusions, np.eye(len(confusions)))
        self.belief: Floats = np.full(len(confusions), 1 / len(confusions))
        self.turns: list[Turn] = []
        self._evidence: dict[str, list[Floats]] = {}
        self._is_exhausted: set[str] = set()

    def next_look(self) -> Look | None:
        stopping, gains = self._stopping, self._gains()
        is_sure = bool(self._evidence) and self.belief.max() > stopping.confidence
        if is_sure or not gains or len(self.turns) >= stopping.most_questions:
            return None
        if self._order is not None:
            return Look(CLIP, about=next(at for at in self._order if at in gains))
        quantities: dict[str, list[int]] = {}
        for at in (at for at in gains if gains[at] >= stopping.least_gain or not self._evidence):
            quantities.setdefault(ATTRIBUTES[at].quantity, []).append(at)
        if not quantities:
            return None
        doubt = float(entropy_bits(self.belief))

        def worth(attributes: Sequence[int]) -> float:
            # Attributes of one quantity repeat each other, and none can tell more than is unknown.
            bits = min(float(np.linalg.norm([gains[at] for at in attributes])), doubt)
            return bits / (
                self._preparing(attributes[0]) + sum(ATTRIBUTES[at].cost for at in attributes)
            )

        chosen = max(quantities.values(), key=worth)
        return Look(CLIP, about=max(chosen, key=lambda at: worth([at])))

    def take(self, look: Look, answers: Reading) -> None:
        assert look.about is not None
        before, alone, quantity = self.belief, None, ATTRIBUTES[look.about].quantity
        if answers is None:
            # With no tool or no motion, its other attributes can't tell either.
            self._is_exhausted.add(quantity)
        else:
            scores = self._lessons[look.about].log_likelihoods(answers)
            self._evidence.setdefault("seen" if look.about < SEEN else quantity, []).append(scores)
            damped = [np.sum(rows, axis=0) / len(rows) ** 0.5 for rows in self._evidence.values()]
            self.belief, alone = softmax(np.sum(damped, axis=0, dtype=np.float64)), softmax(scores)
        self.turns.append(
            Turn(look.about, answers, alone, divergence_bits(self.belief, before), self.belief)
        )

    def _gains(self) -> dict[int, float]:
        asked = {turn.attribute for turn in self.turns}
        pairs = zip(self._lessons.items(), self._questions.gains(self.belief).tolist(), strict=True)
        return {
            at: gain * lesson.answered
            for (at, lesson), gain in pairs
            if at not in asked and ATTRIBUTES[at].quantity not in self._is_exhausted
        }

    def _preparing(self, attribute: int) -> float:
        ready = {need for turn in self.turns for need in ATTRIBUTES[turn.attribute].needs}
        return sum(PREPARATIONS[need] for need in ATTRIBUTES[attribute].needs if need not in ready)

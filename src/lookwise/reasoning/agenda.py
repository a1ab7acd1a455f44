"""What is asked of every photo, and how much of the answer is kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from lookwise.core.arrays import Floats, best_first
from lookwise.core.boxes import Box, Size, as_box, to_pixels
from lookwise.core.results import Action, DetectedObject, Ranked, rounded
from lookwise.reasoning.actions import ActionModel, Judgement
from lookwise.reasoning.objects import Found, ObjectModel
from lookwise.reasoning.scenes import SceneModel

DEFAULT_ALTERNATIVES, DEFAULT_OBJECTS, DEFAULT_OBJECT_THRESHOLD = 5, 100, 0.5


@dataclass(frozen=True)
class Names:
    """What the indices of the models stand for."""

    scenes: Sequence[str]
    default_places: Sequence[str]
    default_objects: Sequence[str]
    objects: Sequence[str]
    object_phrases: Sequence[str]
    verbs: Sequence[str]


@dataclass(frozen=True)
class Agenda:
    """None is "not asked". `objects` that are not reported serve only as evidence for actions."""

    scenes: SceneModel | None
    objects: ObjectModel | None
    actions: ActionModel | None
    names: Names
    reports_objects: bool
    budget: int | None = None
    top: int | None = None
    threshold: float | None = None
    explain: bool = False

    @property
    def object_threshold(self) -> float:
        return DEFAULT_OBJECT_THRESHOLD if self.threshold is None else self.threshold

    def ranked_scenes(self, probabilities: Floats) -> list[Ranked]:
        return [Ranked(self.names.scenes[at], p) for at, p in self._kept(probabilities)]

    def ranked_objects(self, found: Found, size: Size) -> list[DetectedObject]:
        assert self.objects is not None
        rows = zip(found.boxes, found.labels, map(rounded, found.probabilities), strict=True)
        objects = [
            DetectedObject(name, probability, to_pixels(as_box(box), *size))
            for box, label, probability in rows
            if (name := self.objects.names[label]) and probability >= self.object_threshold
        ]
        return objects[: self.top or DEFAULT_OBJECTS]

    def ranked_actions(
        self, judged: Sequence[tuple[Box | None, Judgement]], someone: float, size: Size
    ) -> list[Action]:
        assert self.actions is not None
        actions = []
        for person, judgement in judged:
            box = person and to_pixels(person, *size)
            for at, probability in self._kept(someone * judgement.probabilities):
                text, _, verb, preposition, thing, _ = self.actions.phrase(
                    judgement.actions[at].item()
                )
                actions.append(Action(text, probability, verb, preposition, thing, box))
        return sorted(actions, key=lambda action: -action.probability)

    def _kept(self, probabilities: Floats) -> list[tuple[int, float]]:
        best = best_first(probabilities, self.top or DEFAULT_ALTERNATIVES).tolist()
        least = max(self.threshold or 0, 1e-300)
        return [(at, p) for at in best if (p := rounded(probabilities[at])) >= least]

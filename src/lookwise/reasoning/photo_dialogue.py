"""The dialogue about one photo: the whole image, then the detector, then each person of a group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, best_first, sigmoid
from lookwise.core.boxes import WHOLE_PHOTO, Box, PixelBox, area, as_box, to_pixels
from lookwise.core.calibration import Alternatives
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, Detections, Glance, Look
from lookwise.core.results import Action, DetectedObject, Ranked, Result, rounded
from lookwise.reasoning.actions import ActionModel, Judgement
from lookwise.reasoning.objects import Found, ObjectModel
from lookwise.reasoning.transcript import Names, Transcript

DEFAULT_ALTERNATIVES, DEFAULT_OBJECTS, DEFAULT_OBJECT_THRESHOLD = 5, 100, 0.5

_MOST_PEOPLE = 4
_SURE_PERSON, _POSSIBLE_PERSON = 0.5, 0.35
_SMALLEST_PERSON, _SMALLEST_BESIDE_LARGEST = 0.015, 0.35
_ZOOM_MARGIN = 0.2
_WIDEST_VIEW, _MOST_TILES = 2.5, 6


@dataclass(frozen=True)
class Agenda:
    """What is asked of every photo, and how much of the answer is kept. None is "not asked"."""

    scenes: Alternatives | None
    objects: ObjectModel | None
    actions: ActionModel | None
    names: Names
    budget: int | None = None
    top: int | None = None
    threshold: float | None = None
    explain: bool = False

    @property
    def object_threshold(self) -> float:
        return DEFAULT_OBJECT_THRESHOLD if self.threshold is None else self.threshold


class PhotoDialogue:
    def __init__(self, agenda: Agenda, width: int, height: int) -> None:
        self._agenda = agenda
        self._width, self._height = width, height
        self._transcript = Transcript(agenda.names, width, height) if agenda.explain else None
        self._glance: Glance | None = None
        self._scenes: Floats | None = None
        self._someone = 0.0
        self._detections: list[Detections] = []
        self._found: Found | None = None
        self._zoomed_people: list[Box] = []
        self._judgements: dict[Box | None, Judgement] = {}

        self._looks_left = agenda.budget or 1 + _MOST_TILES + _MOST_PEOPLE
        # For objects alone, the detector is worth more than the whole image.
        has_glance = bool(agenda.scenes or agenda.actions) or self._looks_left > 1
        self._plan = [Look(IMAGE_TEXT)] * has_glance
        if agenda.objects:
            self._plan += [
                Look(DETECTOR, tile)
                for tile in _tiles(width, height, self._looks_left - has_glance)
            ]

    def next_look(self) -> Look | None:
        return self._plan[0] if self._plan else None

    def take(self, look: Look, answers: Glance | Detections) -> None:
        self._plan.remove(look)
        self._looks_left -= 1
        if isinstance(answers, Detections):
            self._detections.append(answers)
            if not self._plan:
                self._settle_objects()
        elif self._glance is None:
            self._take_whole_image(answers)
        else:
            self._judge(self._zoomed_people.pop(0), look.region, [self._glance, answers])

    def result(self, path: str | None) -> Result:
        return Result(
            path,
            self._width,
            self._height,
            scenes=None if self._scenes is None else self._ranked_scenes(self._scenes),
            objects=None if self._found is None else self._ranked_objects(self._found),
            actions=None
            if self._agenda.actions is None
            else self._ranked_actions(self._agenda.actions),
            dialogue=None if self._transcript is None else self._transcript.steps,
        )

    def _take_whole_image(self, glance: Glance) -> None:
        agenda, self._glance = self._agenda, glance
        if agenda.scenes:
            self._scenes = glance.legible * agenda.scenes.probabilities(glance.scenes)
            if self._transcript:
                self._transcript.scene(self._scenes)
        if agenda.actions:
            self._someone = glance.legible * float(sigmoid(glance.person))
            if self._transcript:
                self._transcript.someone(self._someone)
        if glance.legible == 0 and self._plan:
            self._plan, self._found = [], Found(np.empty((0, 4)), np.empty(0, np.intp), np.empty(0))
        if not self._plan and self._someone >= 0.5:
            self._judge(None, WHOLE_PHOTO, [glance])

    def _settle_objects(self) -> None:
        model, glance = self._agenda.objects, self._glance
        assert model is not None
        found = model.settle(
            self._detections,
            None if glance is None else glance.objects,
            self._agenda.object_threshold,
        )
        self._found = found = Found(
            found.boxes, found.labels, found.probabilities * (glance.legible if glance else 1)
        )
        if self._transcript:
            self._transcript.objects(self._ranked_objects(found))
        if self._agenda.actions is None or glance is None:
            return
        everyone = found.where(found.labels == model.person)
        people = _prominent(everyone, _SURE_PERSON)
        self._someone = max([self._someone, *people.probabilities.tolist()])
        boxes = [as_box(box) for box in people.boxes]
        if len(boxes) > 1 and self._looks_left > 1:
            self._zoomed_people = boxes[: self._looks_left]
            self._plan = [Look(IMAGE_TEXT, self._around(box)) for box in self._zoomed_people]
        elif self._someone >= 0.5:
            # The action is one person's only if nobody else could be the one doing it.
            is_alone = len(boxes) == len(_prominent(everyone, _POSSIBLE_PERSON).boxes) == 1
            self._judge(boxes[0] if is_alone else None, WHOLE_PHOTO, [glance])

    def _judge(self, person: Box | None, region: Box, glances: Sequence[Glance]) -> None:
        model = self._agenda.actions
        assert model is not None
        objects, found = self._agenda.objects, self._found
        detected = objects.presence(found) if objects and found else None
        self._judgements[person] = judgement = model.judge(glances, detected)
        if self._transcript:
            self._transcript.action(model, judgement, glances, region, self._someone)

    def _around(self, person: Box) -> Box:
        """A square with room for what the person holds or rides."""
        size = np.array([self._width, self._height])
        start, end = np.array(person[:2]) * size, np.array(person[2:]) * size
        reach = np.maximum((end - start) * (0.5 + _ZOOM_MARGIN), 0.4 * (end - start).max())
        centre = (start + end) / 2
        return as_box(
            np.clip(np.concatenate([(centre - reach) / size, (centre + reach) / size]), 0, 1)
        )

    def _kept(self, probabilities: Floats) -> list[tuple[int, float]]:
        best = best_first(probabilities, self._agenda.top or DEFAULT_ALTERNATIVES).tolist()
        least = max(self._agenda.threshold or 0, 1e-300)
        return [(at, p) for at in best if (p := rounded(probabilities[at])) >= least]

    def _ranked_scenes(self, probabilities: Floats) -> list[Ranked]:
        return [Ranked(self._agenda.names.scenes[at], p) for at, p in self._kept(probabilities)]

    def _ranked_objects(self, found: Found) -> list[DetectedObject]:
        agenda = self._agenda
        assert agenda.objects is not None
        objects = [
            DetectedObject(name, rounded(probability), self._pixels(as_box(box)))
            for box, label, probability in zip(
                found.boxes, found.labels, found.probabilities, strict=True
            )
            if (name := agenda.objects.names[label])
            and rounded(probability) >= agenda.object_threshold
        ]
        return objects[: agenda.top or DEFAULT_OBJECTS]

    def _ranked_actions(self, model: ActionModel) -> list[Action]:
        actions = []
        for person, judgement in self._judgements.items():
            for at, probability in self._kept(self._someone * judgement.probabilities):
                phrase = model.phrase(int(judgement.actions[at]))
                box = person and self._pixels(person)
                actions.append(
                    Action(
                        phrase.text,
                        probability,
                        phrase.verb,
                        phrase.preposition,
                        phrase.object,
                        box,
                    )
                )
        return sorted(actions, key=lambda action: -action.probability)

    def _pixels(self, box: Box) -> PixelBox:
        return to_pixels(box, self._width, self._height)


def _prominent(people: Found, least_probability: float) -> Found:
    """The people that a photo is of, the largest first; not those who pass in the background."""
    people = people.where(people.probabilities >= least_probability)
    sizes = area(people.boxes)
    least = max(_SMALLEST_PERSON, _SMALLEST_BESIDE_LARGEST * sizes.max(initial=0))
    return people.where(
        np.array([at for at in best_first(sizes, _MOST_PEOPLE) if sizes[at] >= least], np.intp)
    )


def _tiles(width: int, height: int, most: int) -> list[Box]:
    """The detector squashes its view to a square, so a panorama is searched in parts."""
    aspect = max(width, height) / min(width, height)
    count = min(int(np.ceil(aspect / 1.25)), _MOST_TILES, most)
    if aspect <= _WIDEST_VIEW or count < 2:
        return [WHOLE_PHOTO][:most]
    length = 1.5 / (count + 0.5)
    starts = np.linspace(0, 1 - length, count).tolist()
    return [
        (s, 0.0, s + length, 1.0) if width > height else (0.0, s, 1.0, s + length) for s in starts
    ]

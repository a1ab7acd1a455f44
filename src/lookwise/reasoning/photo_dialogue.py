"""The dialogue about one photo: the looks that it needs, then those that are worth their cost."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lookwise.core.arrays import Floats, best_first, sigmoid
from lookwise.core.boxes import WHOLE_PHOTO, Box, as_box
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, Detections, Glance, Look, blended
from lookwise.core.results import Result
from lookwise.reasoning import second_looks
from lookwise.reasoning.actions import NO_OBJECT, Judgement
from lookwise.reasoning.agenda import Agenda
from lookwise.reasoning.objects import NOTHING_FOUND, Found
from lookwise.reasoning.people import MOST_PEOPLE, prominent, within_reach
from lookwise.reasoning.second_looks import Offer
from lookwise.reasoning.transcript import Transcript

_SURE_PERSON, _POSSIBLE_PERSON = 0.5, 0.35
_WIDEST_VIEW, _MOST_TILES = 2.5, 6
# What a zoom counts for, beside 1 for the whole image.
_SCENE_ZOOM, _ACTION_ZOOM, _PERSON_IN_GROUP = 1.0, 0.4, 1.0
SCENE, ACTION = "scene", "action"


@dataclass
class _Doer:
    """A person, or with no `box` the whole photo, whose action is judged."""

    box: Box | None
    is_in_group: bool = False
    zooms: list[Glance] = field(default_factory=list)
    judgement: Judgement | None = None


class PhotoDialogue:
    """It needs the whole image, the detector if objects are asked for, and each person of a group.

    After those it takes the offer that promises most for its cost, while that is over the price.
    """

    def __init__(self, agenda: Agenda, width: int, height: int) -> None:
        self._agenda, self._size = agenda, (width, height)
        self._transcript = Transcript(agenda.names, width, height) if agenda.explain else None
        self._glance: Glance | None = None
        self._scenes: Floats | None = None
        self._scene_zooms: list[Glance] = []
        self._someone = 0.0
        self._detections: list[Detections] = []
        self._found: Found | None = None
        self._doers: list[_Doer] = []

        self._looks_left = agenda.budget or 2 + _MOST_TILES + MOST_PEOPLE
        self._price: float | None = None
        self._offer: Offer | None = None
        # For objects alone, the detector is worth more than the whole image.
        has_glance = bool(
            agenda.scenes or agenda.actions or (agenda.objects and self._looks_left > 1)
        )
        self._needed = [Look(IMAGE_TEXT)] * has_glance
        if agenda.reports_objects:
            tiles = _tiles(width, height, self._looks_left - has_glance)
            self._needed += [Look(DETECTOR, tile) for tile in tiles]

    def next_look(self) -> Look | None:
        return self._needed[0] if self._needed else self._offer.look if self._offer else None

    def take(self, look: Look, answers: Glance | Detections) -> None:
        offer, self._offer = self._offer, None
        self._looks_left -= 1
        del self._needed[:1]
        if isinstance(answers, Detections):
            self._detections.append(answers)
            if not self._needed:
                self._settle_objects()
        elif self._glance is None:
            self._take_whole_image(answers)
        elif offer and offer.serves == SCENE:
            self._take_scene_zoom(answers, offer)
        else:
            doer = next((doer for doer in self._doers if not doer.judgement), self._doers[0])
            doer.zooms.append(answers)
            self._judge(doer, look.region, offer)
        if not self._needed:
            self._offer = self._best_offer()

    def result(self, path: str | None) -> Result:
        agenda, found = self._agenda, self._found
        judged = [(doer.box, doer.judgement) for doer in self._doers if doer.judgement]
        return Result(
            path,
            *self._size,
            scenes=None if self._scenes is None else agenda.ranked_scenes(self._scenes),
            objects=agenda.ranked_objects(found, self._size)
            if found and agenda.reports_objects
            else None,
            actions=agenda.ranked_actions(judged, self._someone, self._size)
            if agenda.actions
            else None,
            dialogue=None if self._transcript is None else self._transcript.steps,
        )

    def _take_whole_image(self, glance: Glance) -> None:
        agenda, self._glance = self._agenda, glance
        if agenda.scenes:
            self._scenes = agenda.scenes.probabilities(glance)
            if self._transcript:
                self._transcript.scene(agenda.scenes, glance)
        if agenda.actions:
            self._someone = glance.legible * float(sigmoid(glance.person))
            if self._transcript:
                self._transcript.someone(self._someone)
        if glance.legible == 0 and self._needed:
            self._needed, self._found = [], NOTHING_FOUND
        if not self._needed and self._someone >= 0.5:
            self._doers = [_Doer(None)]
            self._judge(self._doers[0], WHOLE_PHOTO)

    def _take_scene_zoom(self, zoom: Glance, offer: Offer) -> None:
        model, before = self._agenda.scenes, self._scenes
        assert model and self._glance and before is not None
        self._scene_zooms.append(zoom)
        self._scenes = model.probabilities(blended(self._glance, self._scene_zooms, _SCENE_ZOOM))
        if self._transcript:
            self._transcript.scene_zoom(offer, before, model.probabilities(zoom), self._scenes)

    def _settle_objects(self) -> None:
        agenda, glance = self._agenda, self._glance
        assert agenda.objects is not None
        legible = glance.legible if glance else 1.0
        found = agenda.objects.settle(self._detections, glance, agenda.object_threshold)
        self._found = found = Found(found.boxes, found.labels, found.probabilities * legible)
        if self._transcript:
            self._transcript.objects(agenda.ranked_objects(found, self._size))
        if agenda.actions is None or glance is None:
            return
        everyone = found.where(found.labels == agenda.objects.person)
        people = prominent(everyone, _SURE_PERSON)
        self._someone = max([self._someone, *people.probabilities.tolist()])
        boxes = [as_box(box) for box in people.boxes]
        if len(boxes) > 1 and self._looks_left > 1:
            boxes = boxes[: self._looks_left]
            self._doers = [_Doer(box, is_in_group=True) for box in boxes]
            self._needed = [
                Look(IMAGE_TEXT, second_looks.person_zoom(b, self._size)) for b in boxes
            ]
        elif self._someone >= 0.5:
            # The action is one person's only if nobody else could be the one doing it.
            is_alone = len(boxes) == len(prominent(everyone, _POSSIBLE_PERSON).boxes) == 1
            self._doers = self._doers or [_Doer(None)]
            self._doers[0].box = boxes[0] if is_alone else None
            self._judge(self._doers[0], WHOLE_PHOTO)

    def _judge(self, doer: _Doer, region: Box, offer: Offer | None = None) -> None:
        model, objects, found = self._agenda.actions, self._agenda.objects, self._found
        assert model and self._glance
        weight = _PERSON_IN_GROUP if doer.is_in_group else _ACTION_ZOOM
        glance = blended(self._glance, doer.zooms, weight)
        reach = within_reach(objects, found, doer.box, self._size) if objects and found else None
        before, doer.judgement = doer.judgement, model.judge(glance, reach)
        if self._transcript and before:
            zoom = (offer, model.judge(doer.zooms[-1])) if offer else None
            self._transcript.action_again(model, before, doer.judgement, zoom, self._someone)
        elif self._transcript:
            self._transcript.action(model, doer.judgement, glance, region, self._someone)

    def _best_offer(self) -> Offer | None:
        if self._price is None:
            # With no budget, a photo may have one look more than it needs.
            self._looks_left = self._looks_left if self._agenda.budget else 1
            self._price = second_looks.price(self._looks_left)
        offers = [*self._scene_offers(), *self._action_offers()] if self._looks_left else []
        best = max(offers, key=lambda offer: offer.worth, default=None)
        return best if best and best.worth >= self._price else None

    def _scene_offers(self) -> Iterator[Offer]:
        model, belief, taken = self._agenda.scenes, self._scenes, len(self._scene_zooms)
        if model and belief is not None and (bits := second_looks.promise(belief, taken)):
            thing = model.telling_object(*best_first(belief, 2))
            where = f"where {self._agenda.names.default_objects[thing]} would be"
            for region in second_looks.band_zooms(model.heights[thing])[taken : taken + 1]:
                yield Offer(Look(IMAGE_TEXT, region), SCENE, where, bits)

    def _action_offers(self) -> Iterator[Offer]:
        model, doer = self._agenda.actions, self._doers[0] if len(self._doers) == 1 else None
        if not (model and doer and doer.judgement):
            return
        belief, taken = self._someone * doer.judgement.probabilities, len(doer.zooms)
        if doer.box is None:
            zooms = [("at the middle", region) for region in second_looks.middle_zooms(self._size)]
        else:
            zooms = [
                ("at the hands", second_looks.hands_zoom(doer.box, self._size)),
                ("at the person", second_looks.person_zoom(doer.box, self._size)),
            ]
        for where, region in zooms[taken : taken + 1]:
            yield Offer(
                Look(IMAGE_TEXT, region), ACTION, where, second_looks.promise(belief, taken)
            )
        if self._agenda.objects and model.knowledge and not self._detections:
            # The detector can settle only which object it is.
            things = model.knowledge.objects[doer.judgement.actions] - NO_OBJECT
            yield Offer(
                Look(DETECTOR),
                ACTION,
                "",
                second_looks.promise(np.bincount(things, belief).astype(float), 0),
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

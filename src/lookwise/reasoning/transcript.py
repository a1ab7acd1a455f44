"""Record a photo's dialogue as it happens: each question, who answered, and the belief after it."""

from collections.abc import Callable, Sequence

import numpy as np

from lookwise.core.arrays import Floats, best_first, softmax
from lookwise.core.boxes import WHOLE_PHOTO, Box, to_pixels
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, LANGUAGE, Glance
from lookwise.core.results import DetectedObject, Ranked, Step, rounded
from lookwise.reasoning.actions import NO_OBJECT, ActionKnowledge, ActionModel, Judgement
from lookwise.reasoning.agenda import Names
from lookwise.reasoning.information import divergence_bits
from lookwise.reasoning.scenes import SceneModel
from lookwise.reasoning.second_looks import Offer

_BELIEFS_SHOWN = 3
_FITS_OBJECTS = "Which of these fit the objects that were found, and where they lie?"
_OBJECT, _OBJECT_IN_SCENE, _VERB, _VERB_IN_SCENE, _PHRASE, _SALIENCE, _DETECTED, _POSING = range(8)


class Transcript:
    def __init__(self, names: Names, width: int, height: int) -> None:
        self.steps: list[Step] = []
        self._names = names
        self._size = (width, height)

    def scene(self, model: SceneModel, glance: Glance) -> None:
        name = self._names.scenes.__getitem__
        seen, after = (
            model.probabilities(glance, with_objects, False) for with_objects in (False, True)
        )
        belief, gain = _leaders(seen, name), divergence_bits(seen, np.ones(len(seen)))
        self._add("Where is this?", _first(belief), IMAGE_TEXT, WHOLE_PHOTO, gain, belief)
        if len(belief) > 1 and model.object_weight:
            thing = self._names.default_objects[int(model.objects_seen(glance).argmax())]
            best = best_first(seen, _BELIEFS_SHOWN)
            fits = _leaders(softmax(model.by_objects(glance)[best]), lambda at: name(best[at]))
            question = f"Which of these goes with what stands out, such as {thing}?"
            gain = divergence_bits(after, seen)
            self._add(question, fits[0], LANGUAGE, None, gain, _leaders(after, name))
        if belief and model.collection is not None:
            adapted = model.probabilities(glance)
            leaders, gain = _leaders(adapted, name), divergence_bits(adapted, after)
            question = "Which of these do the photos like it in the collection show?"
            self._add(question, _first(leaders), IMAGE_TEXT, WHOLE_PHOTO, gain, leaders)

    def scene_zoom(self, offer: Offer, before: Floats, alone: Floats, after: Floats) -> None:
        beliefs = [
            _leaders(each, self._names.scenes.__getitem__) for each in (before, alone, after)
        ]
        self._zoom(offer, beliefs, divergence_bits(after, before))

    def action_again(
        self,
        model: ActionModel,
        before: Judgement,
        after: Judgement,
        zoom: tuple[Offer, Judgement] | None,
        someone: float,
    ) -> None:
        """After a zoom, which comes with what it said alone, or else after the detector."""

        def spread(judgement: Judgement) -> Floats:
            return someone * np.bincount(judgement.actions, judgement.probabilities, model.size)

        def leaders(judgement: Judgement) -> list[Ranked]:
            return _leaders(spread(judgement), lambda at: model.phrase(at).text)

        gain, belief = divergence_bits(spread(after), spread(before)), leaders(after)
        if zoom:
            self._zoom(zoom[0], [leaders(before), leaders(zoom[1]), belief], gain)
        else:
            self._add(_FITS_OBJECTS, _first(belief), DETECTOR, WHOLE_PHOTO, gain, belief)

    def _zoom(self, offer: Offer, beliefs: Sequence[list[Ranked]], gain: float) -> None:
        before, alone, after = beliefs
        choice = " or ".join(leader.label for leader in before[:2])
        question = f"Which is it: {choice}? Look closer, {offer.where}."
        self._add(question, _first(alone), IMAGE_TEXT, offer.look.region, gain, after)

    def someone(self, probability: float) -> None:
        gain = divergence_bits(np.array([probability, 1 - probability]), np.ones(2))
        self._add(
            "Is anyone there?",
            Ranked("person", rounded(probability)),
            IMAGE_TEXT,
            WHOLE_PHOTO,
            gain,
            [],
        )

    def objects(self, objects: Sequence[DetectedObject]) -> None:
        best = Ranked(objects[0].label, objects[0].probability) if objects else None
        self._add("Which objects are there, and where?", best, DETECTOR, WHOLE_PHOTO, 0.0, [])

    def action(
        self,
        model: ActionModel,
        judgement: Judgement,
        glance: Glance,
        region: Box,
        someone: float,
    ) -> None:
        """Add the energies one at a time, the image's first, so that language's part shows."""

        def name(at: int) -> str:
            return model.phrase(int(judgement.actions[at])).text

        share = someone * judgement.probabilities.sum()
        scores = np.zeros(len(judgement.actions))

        def add(energy: int, question: str, answer: Ranked | None, sensor: str) -> None:
            nonlocal scores
            if judgement.parts[energy].any():
                before, scores = scores, scores + judgement.parts[energy]
                belief = _leaders(share * softmax(scores), name)
                gain = divergence_bits(softmax(scores), softmax(before))
                self._add(
                    question,
                    answer or _first(belief),
                    sensor,
                    None if sensor == LANGUAGE else region,
                    gain,
                    belief,
                )

        who = "the person" if region == WHOLE_PHOTO else "this person"
        add(_PHRASE, f"What does {who} seem to be doing?", None, IMAGE_TEXT)
        knowledge, names = model.knowledge, self._names
        if knowledge is None:
            return
        objects = glance.objects
        seen = _leaders(
            np.exp(np.minimum(objects[: len(names.objects)], 0)), names.objects.__getitem__
        )
        add(_OBJECT, "Which object stands out?", seen[0], IMAGE_TEXT)

        leader = int(judgement.actions[np.argmax(scores)])
        add(_VERB, *self._usual_verb(knowledge, leader), LANGUAGE)
        scene = int(np.argmax(glance.default_scenes))
        place = names.default_places[scene]
        add(
            _OBJECT_IN_SCENE,
            f"What is found {place}?",
            _leaders(knowledge.object_in_scene[scene], names.objects.__getitem__)[0],
            LANGUAGE,
        )
        add(
            _VERB_IN_SCENE,
            f"What do people do {place}?",
            _leaders(knowledge.verb_in_scene[scene], names.verbs.__getitem__)[0],
            LANGUAGE,
        )
        add(_SALIENCE, "Which of these would someone say of a photo?", None, LANGUAGE)
        add(_DETECTED, _FITS_OBJECTS, None, DETECTOR)
        add(
            _POSING,
            f"Is {who} only posing?",
            Ranked("posing", rounded(judgement.posing)),
            IMAGE_TEXT,
        )

    def _usual_verb(self, knowledge: ActionKnowledge, leader: int) -> tuple[str, Ranked]:
        thing = knowledge.objects[leader]
        siblings = np.flatnonzero(knowledge.objects == thing)
        usual = _leaders(
            softmax(knowledge.verb_with_object[siblings]),
            lambda at: self._names.verbs[knowledge.verbs[siblings[at]]],
        )
        what = (
            "with no object" if thing == NO_OBJECT else f"with {self._names.object_phrases[thing]}"
        )
        return f"What do people do {what}?", usual[0]

    def _add(
        self,
        question: str,
        answer: Ranked | None,
        sensor: str,
        region: Box | None,
        gain: float,
        belief: list[Ranked],
    ) -> None:
        label, probability = (answer.label, answer.probability) if answer else (None, None)
        pixels = region and to_pixels(region, *self._size)
        self.steps.append(Step(question, label, sensor, pixels, probability, gain, belief))


def _first(ranking: Sequence[Ranked]) -> Ranked | None:
    return ranking[0] if ranking else None


def _leaders(probabilities: Floats, name: Callable[[int], str]) -> list[Ranked]:
    best = best_first(probabilities, _BELIEFS_SHOWN).tolist()
    return [Ranked(name(at), rounded(probabilities[at])) for at in best if probabilities[at] > 0]

"""Record a photo's dialogue as it happens: each question, who answered, and the belief after it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, best_first, normalized, softmax
from lookwise.core.boxes import WHOLE_PHOTO, Box, to_pixels
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, LANGUAGE, Glance
from lookwise.core.results import DetectedObject, Ranked, Step, rounded
from lookwise.reasoning.actions import NO_OBJECT, ActionKnowledge, ActionModel, Judgement

_BELIEFS_SHOWN = 3
_OBJECT, _OBJECT_IN_SCENE, _VERB, _VERB_IN_SCENE, _PHRASE, _SALIENCE, _DETECTED, _POSING = range(8)


@dataclass(frozen=True)
class Names:
    """What the indices of the models stand for."""

    scenes: Sequence[str]
    default_places: Sequence[str]
    objects: Sequence[str]
    object_phrases: Sequence[str]
    verbs: Sequence[str]


def divergence_bits(after: Floats, before: Floats) -> float:
    after, before = (normalized(np.maximum(belief, 1e-300)) for belief in (after, before))
    return round(max(float((after * np.log2(after / before)).sum()), 0.0), 3)


class Transcript:
    def __init__(self, names: Names, width: int, height: int) -> None:
        self.steps: list[Step] = []
        self._names = names
        self._size = (width, height)

    def scene(self, probabilities: Floats) -> None:
        belief = _leaders(probabilities, self._names.scenes.__getitem__)
        gain = divergence_bits(probabilities, np.ones(len(probabilities)))
        self._add(
            "Where is this?", belief[0] if belief else None, IMAGE_TEXT, WHOLE_PHOTO, gain, belief
        )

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
        glances: Sequence[Glance],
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
                    answer or belief[0],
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
        objects = np.mean([glance.objects for glance in glances], axis=0)
        seen = _leaders(
            np.exp(np.minimum(objects[: len(names.objects)], 0)), names.objects.__getitem__
        )
        add(_OBJECT, "Which object stands out?", seen[0], IMAGE_TEXT)

        leader = int(judgement.actions[np.argmax(scores)])
        add(_VERB, *self._usual_verb(knowledge, leader), LANGUAGE)
        scene = int(np.argmax(np.mean([glance.default_scenes for glance in glances], axis=0)))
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
        add(_DETECTED, "Which of these fit the objects that were found?", None, DETECTOR)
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


def _leaders(probabilities: Floats, name: Callable[[int], str]) -> list[Ranked]:
    best = best_first(probabilities, _BELIEFS_SHOWN).tolist()
    return [Ranked(name(at), rounded(probabilities[at])) for at in best if probabilities[at] > 0]

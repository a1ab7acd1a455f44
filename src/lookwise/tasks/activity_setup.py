"""Wire language, the image-text model and taught clips into the dialogue about activities."""

from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, best_first, softmax, unit_length
from lookwise.core.attributes import ATTRIBUTES, HANDLED, SCENE, SEEN
from lookwise.core.calibration import Alternatives
from lookwise.core.knowing import KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Label
from lookwise.core.looks import Glance
from lookwise.core.progress import Progress
from lookwise.core.results import Ranked, Step, rounded
from lookwise.knowledge.phrasing import default_phrasing
from lookwise.knowledge.vocabularies import default_labels, default_objects, default_scenes
from lookwise.reasoning.activities import ActivityLanguage, Lesson
from lookwise.reasoning.activity_search import ActivitySearch, Turn
from lookwise.sensors.clip_sensor import ClipSensor
from lookwise.tasks.fitted import load_calibration
from lookwise.tasks.see_setup import Lists, Setup
from lookwise.tasks.taught_clips import TaughtClips

_BELIEFS_SHOWN = 3
_TOLD_APART = 12.0
_QUESTIONS = {
    "colour": "What colour is the tool?",
    "texture": "How rough is the tool?",
    "elongation": "How long and thin is the tool?",
    "convexity": "How convex is the tool?",
    "frequency": "How fast does the motion repeat?",
    "variation": "How much does the motion vary?",
    "spectrum": "Which rhythms does the motion hold?",
    "duration": "How long does the motion last?",
}


@dataclass(frozen=True)
class Activities:
    """`calibration` is None for taught activities, whose names may mean nothing to the model."""

    labels: Labels
    sensor: ClipSensor
    language: ActivityLanguage
    lessons: dict[int, Lesson]
    calibration: Alternatives | None

    def ranked(self, search: ActivitySearch, upto: int | None = None) -> list[Ranked]:
        """Every activity after so many turns, best first; none if nothing could be told."""
        turns = [turn for turn in search.turns[:upto] if turn.alone is not None]
        if not turns:
            return []
        glances, listed = [t.reading for t in turns if isinstance(t.reading, Glance)], 1.0
        if self.calibration:
            everything = np.arange(len(self.labels))
            listed = max(
                self.calibration.coverage(glance.phrases(everything)) for glance in glances
            )
        belief = listed * turns[-1].belief
        return [Ranked(self.labels[at].text, rounded(belief[at])) for at in best_first(belief)]

    def steps(self, search: ActivitySearch) -> list[Step]:
        steps = []
        before: Floats = np.ones(len(self.labels))
        for number, turn in enumerate(search.turns, 1):
            attribute, belief = (
                ATTRIBUTES[turn.attribute],
                self.ranked(search, number)[:_BELIEFS_SHOWN],
            )
            question = _QUESTIONS.get(attribute.name) or self._seen_question(
                attribute.quantity, before
            )
            steps.append(
                Step(
                    question,
                    attribute.name,
                    attribute.quantity,
                    None,
                    _response(turn),
                    turn.gain_bits,
                    belief,
                )
            )
            before = turn.belief
        return steps

    def _seen_question(self, quantity: str, belief: Floats) -> str:
        """With what language expects of the leading activities."""
        lifts, entries = (
            (self.language.places, default_scenes())
            if quantity == SCENE
            else (self.language.tools, default_objects())
        )
        expected = dict.fromkeys(entries[lifts[at].argmax()].phrase for at in best_first(belief, 2))
        opening = "What is being handled" if quantity == HANDLED else "What is the scene"
        return f"{opening}? Language expects {' or '.join(expected)}."


def _response(turn: Turn) -> float | None:
    if turn.alone is None or turn.reading is None:
        return None
    return (
        rounded(turn.alone.max())
        if isinstance(turn.reading, Glance)
        else round(float(turn.reading[0]), 3)
    )


def set_up_activities(
    labels: Labels,
    taught: TaughtClips | None,
    model: str,
    source: KnowledgeSource,
    progress: Progress,
) -> Activities:
    calibration = load_calibration()
    setup = Setup(Lists(actions=labels), ["actions"], model, source, calibration, progress)
    image_text = setup.image_text_sensor()
    language = _language(labels, source, image_text.action_vectors)
    lessons = {at: Lesson(ATTRIBUTES[at], language, [], np.empty(0, int)) for at in range(SEEN)}
    if taught:
        names = [label.names for label in labels]
        numbers = [Label.parse(text).names for text in taught.activities]
        truth = np.array([names.index(name) if name in names else -1 for name in numbers])[
            taught.truth
        ]
        for at, vectors in enumerate(taught.readings):
            kept = [
                vector for vector, activity in zip(vectors, truth, strict=True) if activity >= 0
            ]
            readings = [image_text.glance(v) if at < SEEN and v is not None else v for v in kept]
            lesson = Lesson(ATTRIBUTES[at], language, readings, truth[truth >= 0])
            lessons |= {at: lesson} if lesson.is_taught else {}
    coverage = None if taught else calibration.listed_actions
    return Activities(labels, ClipSensor(image_text), language, lessons, coverage)


def _language(labels: Labels, source: KnowledgeSource, vectors: Floats) -> ActivityLanguage:
    """An activity's places and tools are those of its verb and of its object."""
    scenes, objects = default_labels(Role.SCENE), default_labels(Role.OBJECT)
    phrases = [default_phrasing().analyse(label) for label in labels]
    verbs = [Label.parse(p.verb or p.wording) for p in phrases]
    things = [Label.parse(p.object or p.wording) for p in phrases]

    def lift(relation: Relation, given: Labels, targets: Labels) -> Floats:
        table = source.log_conditional(relation, given, targets).T
        return table - np.log(np.exp(table).mean(axis=1, keepdims=True))

    places = lift(Relation.VERB_SCENE, scenes, verbs) + lift(Relation.OBJECT_SCENE, scenes, things)
    tools = lift(Relation.VERB_OBJECT, objects, verbs) + lift(
        Relation.OBJECT_OBJECT, objects, things
    )
    vectors = unit_length(vectors[:, :-1])
    return ActivityLanguage(places, tools, softmax(_TOLD_APART * vectors @ vectors.T))

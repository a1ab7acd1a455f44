"""`Dialogue`: name a scene by asking about its objects, one at a time. It needs only NumPy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from lookwise.core.answers import Answer, SensorModel, read_answer
from lookwise.core.arrays import Floats, best_first
from lookwise.core.boxes import WHOLE_PHOTO, Box
from lookwise.core.english import is_there
from lookwise.core.errors import LookwiseError, SensorError, UsageError
from lookwise.core.knowing import KnowledgeSource, Labels, Role
from lookwise.core.labels import Label
from lookwise.core.looks import OBJECT, Look
from lookwise.core.results import Ranked
from lookwise.knowledge.phrasing import default_phrasing
from lookwise.knowledge.vocabularies import meaning, spelling
from lookwise.reasoning.driver import run_dialogues
from lookwise.reasoning.information import divergence_bits
from lookwise.reasoning.scene_search import SceneSearch, Stopping, World
from lookwise.runtime.label_lists import LabelList
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.fitted import load_calibration

MOST_OBJECTS, MOST_PAIRS = 5_000, 10_000_000
_BELIEFS_KEPT = 3

ObjectSensor = Callable[[str, Box], Any]
"""Called with an object's label and the region to search. It returns what `answer` takes."""


@dataclass(frozen=True)
class Question:
    """`region` is (left, top, right, bottom), in fractions of the view."""

    label: str
    text: str
    region: Box
    expected_bits: float


@dataclass(frozen=True)
class Exchange:
    """A question, its answer as it was understood, and the leading scenes after it."""

    question: Question
    answer: Answer
    gain_bits: float
    belief: list[Ranked]


class Dialogue:
    """It asks about the object whose answer promises most bits for its cost.

    It ends after `most_questions`, when no answer promises `least_gain` bits, or when one scene is
    more probable than `confidence`. `sensor` says how far scores can be believed, `costs` what
    asking about an object costs if not 1, and `where=False` searches the whole view each time.
    """

    def __init__(
        self,
        knowledge: Knowledge | None = None,
        scenes: LabelList | None = None,
        objects: LabelList | None = None,
        *,
        sensor: SensorModel | None = None,
        costs: Mapping[str, float] | None = None,
        where: bool = True,
        most_questions: int = Stopping.most_questions,
        least_gain: float = Stopping.least_gain,
        confidence: float = Stopping.confidence,
    ) -> None:
        stopping = _checked(Stopping(most_questions, least_gain, confidence))
        knowledge = knowledge or _default_knowledge()
        self._scenes = knowledge.candidates(Role.SCENE, scenes)
        self._objects = knowledge.candidates(Role.OBJECT, objects)
        count = len(self._objects)
        if count > MOST_OBJECTS or count * len(self._scenes) > MOST_PAIRS:
            raise UsageError(
                f"A dialogue takes at most {MOST_OBJECTS:,} objects, and {MOST_PAIRS:,} pairs of a "
                "scene and an object."
            )
        self._numbers = _numbering(tuple(self._objects))
        world = scene_world(
            knowledge.source, tuple(self._scenes), tuple(self._objects), sensor or default_sensor()
        )
        prior = knowledge.scene_prior(self._scenes, scenes)
        self._search = SceneSearch(world, prior, self._costs(costs or {}), stopping, where)
        self.transcript: list[Exchange] = []

    @property
    def belief(self) -> list[Ranked]:
        """Every scene, best first. The probabilities sum to 1."""
        return self._ranked(None)

    def next_question(self) -> Question | None:
        """None when the dialogue is over. It stays the same until it is answered."""
        look = self._search.next_look()
        return self._question(look) if look else None

    def answer(self, question: Question | str, answer: Any) -> None:
        """Answer a question, or tell of any of the objects by its label.

        An answer is True, False, None, "yes", "no", "can't tell", a score from 0 to 1, a pair
        (score, box), or a list of such pairs. Boxes are in fractions of the whole view.
        """
        if isinstance(question, str):
            question = self._question(Look(OBJECT, WHOLE_PHOTO, self._number(question)))
        elif not isinstance(question, Question):
            raise UsageError(f"Answer a question or an object's label, not {question!r}.")
        understood = read_answer(answer, question.label, question.region)
        before = self._search.belief
        self._search.take(Look(OBJECT, question.region, self._number(question.label)), understood)
        gain = divergence_bits(self._search.belief, before)
        self.transcript.append(Exchange(question, understood, gain, self._ranked(_BELIEFS_KEPT)))

    def run(self, sensor: ObjectSensor) -> list[Ranked]:
        """Put every question to `sensor`, and return the belief."""
        session = _Session(self, sensor)
        run_dialogues([(session, None)], {OBJECT: session})
        return self.belief

    def _question(self, look: Look) -> Question:
        assert look.about is not None
        label, bits = self._objects[look.about], float(self._search.gains[look.about])
        return Question(
            label.text, is_there(default_phrasing().noun_phrase(label)), look.region, round(bits, 3)
        )

    def _number(self, text: str) -> int:
        label = Label.parse(text.strip())
        for name in (label.text, spelling(label), meaning(label)):
            if name in self._numbers:
                return self._numbers[name]
        raise UsageError(f"{text!r} is not one of this dialogue's objects.")

    def _costs(self, given: Mapping[str, float]) -> Floats:
        costs = np.ones(len(self._objects))
        for text, cost in given.items():
            if not (isinstance(cost, Real) and 0 < cost < np.inf):
                raise UsageError(f"The cost of {text} must be a number above 0, not {cost!r}.")
            costs[self._number(text)] = cost
        return costs

    def _ranked(self, most: int | None) -> list[Ranked]:
        belief = self._search.belief
        return [Ranked(self._scenes[at].text, float(belief[at])) for at in best_first(belief, most)]


def twenty_questions(knowledge: Knowledge, among: LabelList | None, told: Labels = ()) -> Dialogue:
    """A dialogue with a person, who may first tell of some objects of their own."""
    objects = [*told, *knowledge.candidates(Role.OBJECT, None, leave_out=told)]
    # People and text often disagree on what a place has.
    person, most = SensorModel.yes_or_no(0.05), len(told) + 20
    return Dialogue(
        knowledge, among, objects, sensor=person, where=False, most_questions=most, confidence=0.9
    )


class _Session:
    """A dialogue and a user's function, as the stepper and the sensor that the driver runs."""

    def __init__(self, dialogue: Dialogue, sensor: ObjectSensor) -> None:
        self._dialogue, self._sensor = dialogue, sensor
        self._question: Any = None

    def next_look(self) -> Look | None:
        self._question = self._dialogue.next_question()
        return self._question and Look(OBJECT, self._question.region)

    def look(self, views: Sequence[tuple[None, Look]]) -> list[Any]:
        label = self._question.label
        try:
            return [self._sensor(label, look.region) for _, look in views]
        except LookwiseError:
            raise
        except Exception as error:
            raise SensorError(f"The sensor failed when asked about {label}: {error!r}") from error

    def take(self, look: Look, answers: Any) -> None:
        self._dialogue.answer(self._question, answers)


@lru_cache(maxsize=4)
def scene_world(
    source: KnowledgeSource,
    scenes: tuple[Label, ...],
    objects: tuple[Label, ...],
    sensor: SensorModel,
) -> World:
    """Kept, so that a robot's next dialogue over the same lists starts at once."""
    _, groups = np.unique([meaning(label) for label in objects], return_inverse=True)
    is_synonym = (groups == groups[:, None]) & ~np.eye(len(objects), dtype=bool)
    together = np.maximum(source.together(objects), is_synonym)
    return World(
        source.presence(scenes, objects), source.positions(scenes, objects), together, sensor
    )


@cache
def default_sensor() -> SensorModel:
    return load_calibration().sensor


@cache
def _default_knowledge() -> Knowledge:
    return Knowledge.load()


@lru_cache(maxsize=4)
def _numbering(objects: tuple[Label, ...]) -> dict[str, int]:
    """By label as typed or, failing that, by spelling or meaning."""
    readers: list[Callable[[Label], str]] = [meaning, spelling, lambda label: label.text]
    return {read(label): at for read in readers for at, label in enumerate(objects)}


def _checked(stopping: Stopping) -> Stopping:
    if not (isinstance(stopping.most_questions, Integral) and stopping.most_questions >= 0):
        raise UsageError(f"`most_questions` is a whole number, not {stopping.most_questions!r}.")
    if not (isinstance(stopping.least_gain, Real) and stopping.least_gain >= 0):
        raise UsageError(f"`least_gain` is a number of bits, not {stopping.least_gain!r}.")
    if not (isinstance(stopping.confidence, Real) and 0 < stopping.confidence <= 1):
        raise UsageError(f"`confidence` is above 0 and at most 1, not {stopping.confidence!r}.")
    return stopping

"""Le et al.'s energy model of actions, with one more energy: the image's score for the phrase."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from lookwise.core.arrays import Floats, Indices, best_first, log_sum_exp, softmax
from lookwise.core.calibration import Alternatives, EnergyWeights, Platt
from lookwise.core.knowing import KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Phrase
from lookwise.core.looks import Glance
from lookwise.reasoning.people import ANYWHERE, BESIDE, OVER, UNDER

NO_OBJECT = -1
_LIKELY_SCENES = 12
# The detector misses small and hidden things, so finding no box counts only a little against one.
_MISSED, _NO_NEWS = 0.1, 0.3
_RESTING = ("ride", "sit", "stand", "lie", "kneel", "sleep", "row", "paddle", "straddle")
_AT_A_DISTANCE = ("watch", "look", "fly", "throw", "catch", "photograph", "point", "wait", "chase")


@dataclass(frozen=True)
class ActionKnowledge:
    """What language says about a list of actions, given as indices of their verbs and objects."""

    verbs: Indices
    objects: Indices
    verb_with_object: Floats
    """log P(verb | object) for each action; log P(verb) if it has no object."""
    object_in_scene: Floats
    verb_in_scene: Floats
    places: Indices
    """Where each verb puts its object, relative to the person."""

    @classmethod
    def ask(
        cls, source: KnowledgeSource, scenes: Labels, verbs: Labels, objects: Labels, pairs: Indices
    ) -> "ActionKnowledge":
        """`pairs` is (actions, 2): a verb's index, and an object's or `NO_OBJECT`."""
        verb, thing = pairs.T
        alone = source.log_prior(Role.VERB, verbs)
        table = np.vstack([source.log_conditional(Relation.VERB_OBJECT, objects, verbs), alone])
        return cls(
            verb,
            thing,
            table[thing, verb].astype(np.float32),
            np.exp(source.log_conditional(Relation.OBJECT_SCENE, scenes, objects)),
            np.exp(source.log_conditional(Relation.VERB_SCENE, scenes, verbs)),
            np.array([_place(label.name) for label in verbs]),
        )

    def by_detector(self, actions: Indices, reach: Floats) -> Floats:
        """An object in its place counts for an action, and one that is only elsewhere against."""
        things = self.objects[actions]
        placed = reach[self.places[self.verbs[actions]], things]
        scores = np.log((placed + _MISSED) / _NO_NEWS) - (reach[ANYWHERE, things] - placed)
        return np.where(things == NO_OBJECT, 0, np.nan_to_num(scores))

    def log_factors(self, scenes: Floats, objects: Floats) -> Floats:
        """Eq. 2 to 5 without their weights and minus signs, as (4, actions).

        `scenes` and `objects` are the image's log scores. An action with no object gets, in the
        object's two energies, what the image's objects get on average.
        """
        objects = objects[: self.object_in_scene.shape[1]]
        likely = best_first(scenes, _LIKELY_SCENES)
        belief = softmax(scenes[likely])[:, None]
        in_scene = np.log((belief * self.object_in_scene[likely]).sum(axis=0))
        verb_in_scene = np.log((belief * self.verb_in_scene[likely]).sum(axis=0))
        by_object = [
            np.append(values, softmax(objects) @ values)[self.objects]
            for values in (objects, in_scene)
        ]
        return np.stack([*by_object, self.verb_with_object, verb_in_scene[self.verbs]])


def _place(verb: str) -> int:
    words = verb.split()
    if words[0] in _AT_A_DISTANCE:
        return ANYWHERE
    if words[0] in _RESTING and words[-1] in (words[0], "on", "in"):
        return UNDER
    return OVER if words[-1] == "under" else BESIDE


@dataclass(frozen=True)
class Judgement:
    """The actions in the running, the parts of their scores, and the outcome.

    `parts` has a row for each weighted energy, then for salience, the detector and posing.
    """

    actions: Indices
    parts: Floats
    posing: float
    probabilities: Floats


@dataclass(frozen=True)
class ActionModel:
    """With no `knowledge`, the actions are a user's closed list and only their phrases count.

    `shortlist` is how many actions the first four energies pass on to be embedded as phrases.
    """

    phrase: Callable[[int], Phrase]
    knowledge: ActionKnowledge | None
    weights: EnergyWeights
    calibration: Alternatives
    shortlist: int
    salience: Floats
    """How much each action is worth saying, as an addition to its phrase's score."""
    free: Indices
    """The actions whose phrases are embedded already, which need no place on the shortlist."""
    plain: Indices
    """The actions that someone who only poses may get."""
    posing: Platt

    @property
    def size(self) -> int:
        return len(self.salience)

    def log_factors(self, glance: Glance) -> tuple[Indices, Floats]:
        """The actions in the running, and their five log factors."""
        actions, factors = np.arange(self.size), np.zeros((4, self.size), np.float32)
        if self.knowledge is not None:
            factors = self.knowledge.log_factors(glance.default_scenes, glance.objects)
        if self.size > max(self.shortlist, len(self.free)):
            # Until its phrase is scored, an action's object stands in for it.
            guesses = np.einsum("e,ea->a", self.weights[:4], factors)
            guesses += self.weights.phrase_in_image * (factors[0] + self.salience)
            guesses[self.free] = -np.inf
            actions = np.unique(
                np.concatenate([best_first(guesses, self.shortlist), self.free, self.plain])
            )
        return actions, np.vstack([factors[:, actions], glance.phrases(actions)])

    def judge(self, glance: Glance, reach: Floats | None = None) -> Judgement:
        actions, factors = self.log_factors(glance)
        weights = np.array([*self.weights, self.weights.phrase_in_image])[:, None]
        parts = self.calibration.sharpness * weights * np.vstack([factors, self.salience[actions]])
        by_detector: Floats = np.zeros(len(actions))
        if reach is not None and self.knowledge is not None:
            by_detector = self.knowledge.by_detector(actions, reach)
        scores, posing = parts.sum(axis=0) + by_detector, 0.0
        to_plain = np.zeros(len(actions))
        if len(self.plain):
            # The plain actions share the probability of posing, on top of what they have anyway.
            posing = min(self.posing.probability(glance.posing), 0.999)
            is_plain = np.isin(actions, self.plain)
            lift = (
                np.log(posing / (1 - posing)) + log_sum_exp(scores) - log_sum_exp(scores[is_plain])
            )
            to_plain[is_plain] = np.logaddexp(0, lift)
        probabilities = self.calibration.coverage(factors[-1]) * softmax(scores + to_plain)
        return Judgement(actions, np.vstack([parts, by_detector, to_plain]), posing, probabilities)


def weight_grid(energies: int) -> Floats:
    """Every way to give the energies weights from 0 to 0.9, in steps of 0.1, that sum to 1."""
    return (
        np.array([tenths for tenths in product(range(10), repeat=energies) if sum(tenths) == 10])
        / 10
    )


def fit_weights(log_factors: Floats, correct: np.ndarray, softness: float = 0.0) -> Floats:
    """The weights on the grid with the lowest average rank of a right action (eq. 6 and 7).

    `log_factors` is (photos, energies, actions), and `correct` marks (photos, actions). With a
    `softness`, near ties count in part and the logarithms of the ranks are averaged, so that
    neither noise nor a few hopeless photos choose the weights.
    """
    grid = weight_grid(log_factors.shape[1])
    losses = np.zeros(len(grid))
    for factors, right in zip(log_factors, correct, strict=True):
        if right.any():
            scores = grid.astype(np.float32) @ factors
            leads = scores[:, ~right] - scores[:, right].max(axis=1, keepdims=True)
            outranks = np.tanh(leads / softness) if softness else np.sign(leads)
            ranks = 1 + (outranks + 1).sum(axis=1) / 2
            losses += np.log(ranks) if softness else ranks
    return grid[np.argmin(losses)]

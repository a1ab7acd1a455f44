"""The protocol that every language model, image counts and the blend stand behind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from lookwise.core.arrays import Floats, softmax
from lookwise.core.heights import around
from lookwise.core.labels import Label

Labels = Sequence[Label]

OBJECTS_IN_VIEW = 20
# Text understates how surely one object brings another, so for that a view gets more draws.
_OBJECTS_NEARBY = 100
# How far down a view the things in or on each place usually are.
_HEIGHTS = {"sky": 0.2, "ceiling": 0.15, "wall": 0.4, "table": 0.62, "floor": 0.75, "ground": 0.72}
_SPREAD = 0.16


class Role(Enum):
    VERB = "verb"
    OBJECT = "object"
    SCENE = "scene"


class Relation(Enum):
    """Le et al.'s four conditionals, as (target, given)."""

    VERB_OBJECT = (Role.VERB, Role.OBJECT)
    VERB_SCENE = (Role.VERB, Role.SCENE)
    OBJECT_SCENE = (Role.OBJECT, Role.SCENE)
    OBJECT_OBJECT = (Role.OBJECT, Role.OBJECT)

    def __init__(self, target: Role, given: Role) -> None:
        self.target = target
        self.given = given


@dataclass(frozen=True)
class Evidence:
    """Something behind a figure: for example ("typedm", "ride obj horse", 412)."""

    source: str
    statement: str
    count: int | None = None


class KnowledgeSource(ABC):
    """Relates verbs, objects and scenes, for any labels. Tables are (given, targets)."""

    redundancy = 0.0
    """Objects that come together repeat each other: n of them count as n ** (1 - redundancy)."""

    @abstractmethod
    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        """log P(target | given). It is finite, and does not depend on the other targets."""

    @abstractmethod
    def log_prior(self, role: Role, targets: Labels) -> Floats:
        """log P(target), up to a constant."""

    @abstractmethod
    def evidence(self, relation: Relation, given: Label, target: Label) -> list[Evidence]:
        """What was counted about the pair, the strongest first."""

    @abstractmethod
    def mentions(self, role: Role, labels: Labels) -> Floats:
        """How often the source has seen each label itself; 0 if it only guesses about it."""

    @abstractmethod
    def candidates(self, role: Role) -> list[Label]:
        """What to choose among when the user gives no list."""

    def usage(self, objects: Labels, verbs: Labels) -> Floats:
        """How readily text puts each verb to each object, as (objects, verbs, 2).

        The first figure is the log share of the object's clauses by people that have the verb. The
        second is how much more the two stand side by side than merely in one passage. A source
        that has neither gives its own conditional, and 0.
        """
        shares = self.log_conditional(Relation.VERB_OBJECT, objects, verbs)
        return np.stack([shares, np.zeros_like(shares)], axis=-1)

    def distribution(self, relation: Relation, given: Labels, among: Labels) -> Floats:
        """Rows that sum to 1 over the candidates (Le et al., eq. 9 and 10)."""
        return softmax(self.log_conditional(relation, given, among).astype(np.float64))

    def presence(self, scenes: Labels, objects: Labels) -> Floats:
        """P(the object is in view | scene), each on its own (Le et al., eq. 1).

        Text gives only a distribution over objects. A view is taken to be a Poisson number of
        draws from it, so an object is present unless it is never drawn.
        """
        return _drawn(self.log_conditional(Relation.OBJECT_SCENE, scenes, objects), OBJECTS_IN_VIEW)

    def together(self, objects: Labels) -> Floats:
        """How far each two objects' presence is the same news, from 0 to 1; 0 on the diagonal."""
        alone = self.log_prior(Role.OBJECT, objects)
        beside = self.log_conditional(Relation.OBJECT_OBJECT, objects, objects)
        return same_news(_drawn(alone, _OBJECTS_NEARBY), _drawn(beside, _OBJECTS_NEARBY))

    def positions(self, scenes: Labels, objects: Labels) -> Floats:
        """P(the band of its centre | the object is in the scene), as (scenes, objects, bands).

        Text does not give heights, but it says what is on the floor and what is in the sky.
        """
        places = [Label(name, (name,)) for name in _HEIGHTS]
        where = softmax(self.log_conditional(Relation.OBJECT_SCENE, places, objects).T)
        bands = where @ np.array([around(height, _SPREAD) for height in _HEIGHTS.values()])
        return np.broadcast_to(bands, (len(scenes), *bands.shape))


def same_news(alone: Floats, beside: Floats) -> Floats:
    """From P(j) and P(j | i): their correlation, to a power that lets weak ones count little."""
    lift = np.clip((beside - alone) / (1 - alone), 0, 1)
    np.fill_diagonal(lift, 0)
    return np.sqrt(lift * lift.T) ** 1.5


def _drawn(log_shares: Floats, draws: int) -> Floats:
    return np.clip(-np.expm1(-draws * np.exp(log_shares)), 1e-6, 0.95)

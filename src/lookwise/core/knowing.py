"""The protocol that every language model, image counts and the blend stand behind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from lookwise.core.arrays import Floats, softmax
from lookwise.core.labels import Label

Labels = Sequence[Label]

OBJECTS_IN_VIEW = 20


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
        share = np.exp(self.log_conditional(Relation.OBJECT_SCENE, scenes, objects))
        return np.clip(-np.expm1(-OBJECTS_IN_VIEW * share), 1e-6, 0.95)

"""A user's pack laid over general knowledge."""

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.knowing import Evidence, KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Label

# At this many mentions of a label, the upper pack has half of its full say about it.
_HALF_TRUST = 10
_MOST_SAY = 0.6


class Overlay(KnowledgeSource):
    """A mixture. The more the upper source has seen of what is given, the more it counts."""

    def __init__(self, lower: KnowledgeSource, upper: KnowledgeSource) -> None:
        self._lower = lower
        self._upper = upper
        self.redundancy = lower.redundancy

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        say = self._say(relation.given, given)[:, None]
        # The upper source's guesses about words it never saw would only blur the lower one.
        is_seen = self._upper.mentions(relation.target, targets) > 0
        upper = np.exp(self._upper.log_conditional(relation, given, targets)) * is_seen
        lower = np.exp(self._lower.log_conditional(relation, given, targets))
        return np.log((1 - say) * lower + say * upper)

    def presence(self, scenes: Labels, objects: Labels) -> Floats:
        say = self._say(Role.SCENE, scenes)[:, None] * (
            self._upper.mentions(Role.OBJECT, objects) > 0
        )
        return (1 - say) * self._lower.presence(scenes, objects) + say * self._upper.presence(
            scenes, objects
        )

    def together(self, objects: Labels) -> Floats:
        say = self._say(Role.OBJECT, objects)
        say = np.minimum(say, say[:, None])
        return (1 - say) * self._lower.together(objects) + say * self._upper.together(objects)

    def positions(self, scenes: Labels, objects: Labels) -> Floats:
        return self._lower.positions(scenes, objects)

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        say = self._say(role, targets)
        return (1 - say) * self._lower.log_prior(role, targets) + say * self._upper.log_prior(
            role, targets
        )

    def mentions(self, role: Role, labels: Labels) -> Floats:
        return self._lower.mentions(role, labels) + self._upper.mentions(role, labels)

    def usage(self, objects: Labels, verbs: Labels) -> Floats:
        say = self._say(Role.OBJECT, objects)[:, None, None]
        return (1 - say) * self._lower.usage(objects, verbs) + say * self._upper.usage(
            objects, verbs
        )

    def candidates(self, role: Role) -> list[Label]:
        lower = self._lower.candidates(role)
        listed = {name for label in lower for name in label.names}
        return lower + [label for label in self._upper.candidates(role) if label.name not in listed]

    def evidence(self, relation: Relation, given: Label, target: Label) -> list[Evidence]:
        return self._upper.evidence(relation, given, target) + self._lower.evidence(
            relation, given, target
        )

    def _say(self, role: Role, labels: Labels) -> Floats:
        mentions = self._upper.mentions(role, labels)
        return _MOST_SAY * mentions / (mentions + _HALF_TRUST)

"""Sources with the knowledge taken out, to show how much of a result is due to it."""

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.knowing import Evidence, KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Label


class PriorOnly(KnowledgeSource):
    """Knows how common each label is, and nothing of what goes with what."""

    def __init__(self, source: KnowledgeSource) -> None:
        self._source = source
        self.redundancy = source.redundancy

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        return np.tile(self.log_prior(relation.target, targets), (len(given), 1))

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        return self._source.log_prior(role, targets)

    def evidence(self, relation: Relation, given: Label, target: Label) -> list[Evidence]:
        return []

    def mentions(self, role: Role, labels: Labels) -> Floats:
        return self._source.mentions(role, labels)

    def candidates(self, role: Role) -> list[Label]:
        return self._source.candidates(role)


class Shuffled(PriorOnly):
    """The same tables, with the labels of each list dealt out afresh."""

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        return self._source.log_conditional(relation, _dealt(given), _dealt(targets))

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        return self._source.log_prior(role, _dealt(targets))

    def usage(self, objects: Labels, verbs: Labels) -> Floats:
        return self._source.usage(_dealt(objects), _dealt(verbs))


def _dealt(labels: Labels) -> Labels:
    return [labels[at] for at in np.random.default_rng(0).permutation(len(labels))]

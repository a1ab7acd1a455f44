"""A pack's tables, each read when it is first used."""

from functools import cache, cached_property

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.knowing import Role
from lookwise.core.labels import Label
from lookwise.core.tables import Edges, Events, PairCounts, Tuples
from lookwise.core.words import Kind
from lookwise.knowledge.lexicon import Lexicon, Reading, Readings
from lookwise.knowledge.pack import Pack, Section
from lookwise.knowledge.topics import TopicModel
from lookwise.knowledge.vocabularies import default_labels

# A pack that holds fewer of the default labels than this has a vocabulary of its own.
_LEAST_DEFAULTS_KNOWN = 0.9
_MOST_OWN_TERMS = 2000


class Mined:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.pairs = cache(lambda name: PairCounts.from_arrays(pack[name]))
        self.events = cache(lambda name: Events.from_arrays(pack[name]))
        self.topics = cache(lambda name: TopicModel.from_arrays(pack[name]))
        self._vectors = cache(lambda name: pack[f"vectors/{name}"])
        self.reference = cache(self._reference)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.pack["lexicon"])

    @cached_property
    def tuples(self) -> Tuples:
        return Tuples.from_arrays(self.pack["typedm"])

    @cached_property
    def edges(self) -> Edges:
        return Edges.from_arrays(self.pack["conceptnet"])

    @cached_property
    def term_priors(self) -> Section:
        return self.pack["priors"]

    @cached_property
    def neighbours(self) -> Indices:
        """For each noun, itself and then the nouns that look most like it."""
        return self.pack["neighbours"]["terms"]

    def vectors(self, name: str, terms: Indices) -> Floats:
        stored = self._vectors(name)
        return stored["steps"][terms] * stored["quantum"]

    def candidates(self, role: Role) -> list[Label]:
        """What to choose among when the user gives no list."""
        defaults = default_labels(role)
        known = [label for label in defaults if self.lexicon.knows(label, role)]
        if len(known) >= _LEAST_DEFAULTS_KNOWN * len(defaults):
            return defaults
        if role is Role.SCENE:
            return known or defaults
        terms = self.lexicon.of_kind(Kind.VERB if role is Role.VERB else Kind.NOUN)
        names = dict.fromkeys(self.lexicon.names[term] for term in terms[:_MOST_OWN_TERMS])
        return [Label(name, (name,)) for name in names] or defaults

    def _reference(self, role: Role) -> Readings:
        """What conditionals are normalised over, so that they do not depend on a user's list."""
        if role is not Role.VERB:
            return self.lexicon.readings(self.candidates(role), role)
        verbs = self.lexicon.of_kind(Kind.VERB)[:_MOST_OWN_TERMS]
        frequencies = np.asarray(self.lexicon.frequencies[verbs]).tolist()
        return Readings(
            [Reading({t: 1}, n) for t, n in zip(verbs.tolist(), frequencies, strict=True)]
        )

"""What the fitted blend weighs: each feature is a table over (given labels, target labels)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from lookwise.core.arrays import Floats, Indices, normalized, unit_length
from lookwise.core.knowing import Labels, Role
from lookwise.core.tables import NO_TERM, Events, LinkedPairs
from lookwise.core.words import EDGE_RELATIONS, LINK
from lookwise.knowledge.lexicon import ANY_LINK, Readings, mix_both
from lookwise.knowledge.mined import Mined

PLACING_LINKS = [
    LINK[word]
    for word in "in inside on at near beside behind under above over along across against around "
    "between among by outside below beneath".split()
]

# How much a clause says about photos: one with a person says more, and a caption's most.
_BY_PERSON, _IN_CAPTION = 2, 10


@dataclass(frozen=True)
class Side:
    """Labels in one role, read through a pack."""

    mined: Mined
    labels: Labels
    role: Role
    _vectors: dict[str, Floats] = field(default_factory=dict)

    @cached_property
    def readings(self) -> Readings:
        return self.mined.lexicon.readings(self.labels, self.role)

    @property
    def terms(self) -> Indices:
        return self.readings.terms

    @cached_property
    def _named(self) -> Readings:
        """A rare term's counts need its head word's help, but its vectors do not."""
        return self.mined.lexicon.named(self.labels, self.role)

    def vectors(self, name: str) -> Floats:
        if name not in self._vectors:
            self._vectors[name] = self._named.mix(self.mined.vectors(name, self._named.terms))
        return self._vectors[name]

    def prior_feature(self, name: str) -> Floats:
        if name == "mentions":
            return np.log(self.readings.frequency)
        if name == "preposition":
            return (self.readings.links != ANY_LINK).astype(np.float32)
        values = self.mined.term_priors[name].astype(np.float32)
        # A label that the pack cannot read is taken for a rare word.
        return np.where(
            self.readings.known, self.readings.mix(values[self.terms, None])[:, 0], values[-1]
        )


def _pmi(table: str, smoothing: float, given: Side, targets: Side) -> Floats:
    pairs = given.mined.pairs(table)
    counts, expected = (
        pairs.block(given.terms, targets.terms),
        pairs.expected(given.terms[:, None], targets.terms),
    )
    return mix_both(
        given.readings,
        targets.readings,
        np.log((counts + smoothing) / (expected.astype(np.float32) + smoothing)),
    )


def _linked(
    rows: LinkedPairs, values: np.ndarray, given: Side, targets: Side, both_ways: bool = True
) -> Floats:
    block = rows.block(values, targets.terms, given.terms).T
    if both_ways:
        block = block + rows.block(values, given.terms, targets.terms)
    return mix_both(given.readings, targets.readings, np.log1p(block))


def _syntax(links: list[int], given: Side, targets: Side) -> Floats:
    tuples = given.mined.tuples
    tuples = tuples.where(np.flatnonzero(np.isin(tuples.link, links, kind="table")))
    return _linked(tuples, tuples.count, given, targets)


def _typedm(given: Side, targets: Side) -> Floats:
    return _linked(given.mined.tuples, given.mined.tuples.score, given, targets)


def _conceptnet(given: Side, targets: Side) -> Floats:
    return _linked(given.mined.edges, given.mined.edges.count, given, targets)


def _at_location(given: Side, targets: Side) -> Floats:
    edges = given.mined.edges
    return _linked(
        edges,
        edges.count * (edges.link == EDGE_RELATIONS.index("AtLocation")),
        given,
        targets,
        False,
    )


def _cosine(name: str, given: Side, targets: Side) -> Floats:
    return unit_length(given.vectors(name)) @ unit_length(targets.vectors(name)).T


def _look_alike(given: Side, targets: Side) -> Floats:
    """Things that look much alike are more often alternatives than companions."""
    return np.maximum(_cosine("siglip", given, targets) - 0.3, 0)


def _same_word(given: Side, targets: Side) -> Floats:
    return (_cosine("meaning", given, targets) > 0.999).astype(np.float32)


def _other_places(given: Side, targets: Side) -> Floats:
    return np.minimum(_cosine("places", given, targets), 0)


def _same_places_if_common(given: Side, targets: Side) -> Floats:
    """What is nearly everywhere cannot be much likelier in any company."""
    rows, columns = (
        np.tanh(side.prior_feature("a place in captions") / 3 - 1) for side in (given, targets)
    )
    return _cosine("places", given, targets) * (rows[:, None] + columns)


def _predicts(context: str, word: str, given: Side, targets: Side) -> Floats:
    """How much likelier than usual a language model finds the target after the given."""
    return given.vectors(context) @ targets.vectors(word).T


def _predicted(context: str, word: str, given: Side, targets: Side) -> Floats:
    return _predicts(context, word, targets, given).T


def _clauses(events: Events, values: np.ndarray, nouns: Indices, verbs: Readings) -> Floats:
    """(nouns, verbs). A verb with no preposition of its own takes any: "sit" goes with a chair."""
    table = np.zeros((len(verbs.links), len(nouns)), np.float32)
    for link in np.unique(verbs.links):
        chosen = values if link == ANY_LINK else values * (events.link == link)
        part = verbs.only(verbs.links == link)
        table[verbs.links == link] = part.mix(events.block(chosen, part.terms, nouns))
    return table.T


def _for_labels(counts: Floats, nouns: Side) -> Floats:
    """Counts by term as counts by label. A label does not inherit its head word's frequency."""
    per_mention = counts / nouns.mined.lexicon.frequencies[nouns.terms, None]
    return nouns.readings.mix(per_mention) * nouns.readings.frequency[:, None]


def _done_to_the_like(given: Side, verbs: Side) -> Floats:
    """The verb's share of what is done to the noun and to the nouns that look most like it."""
    neighbours = given.mined.neighbours[given.terms]
    nouns, slots = np.unique(neighbours, return_inverse=True)
    events, captions = given.mined.events("events"), given.mined.events("captions/events")
    counts, totals = np.zeros((len(nouns), len(verbs.labels)), np.float32), np.zeros(len(nouns))
    worths = (events.count + _BY_PERSON * events.by_person, _IN_CAPTION * captions.count)
    for rows, worth in zip((events, captions), worths, strict=True):
        counts += _clauses(rows, worth, nouns, verbs.readings)
        totals += np.bincount(rows.second, worth, NO_TERM + 1)[nouns]
    shares = counts / (totals[:, None] + 20).astype(np.float32)
    smoothed = np.zeros((len(neighbours), len(verbs.labels)), np.float32)
    weights = normalized(1 / (2 + np.arange(neighbours.shape[1], dtype=np.float32)))
    for weight, column in zip(weights, slots.reshape(neighbours.shape).T, strict=True):
        smoothed += weight * shares[column]
    return np.log(given.readings.mix(smoothed) + 3e-4)


def usage(objects: Side, verbs: Side) -> Floats:
    """As `KnowledgeSource.usage`, for a pack with events and both windows."""
    mined, nouns = objects.mined, objects.readings
    counts, totals = np.zeros((len(nouns.terms), len(verbs.labels))), np.zeros(len(nouns.terms))
    for table, by_person, by_anyone in (("events", 1, 0.2), ("captions/events", 2, 0)):
        if table in mined.pack:
            events = mined.events(table)
            worth = by_person * events.by_person + by_anyone * events.count
            counts += _clauses(events, worth, nouns.terms, verbs.readings)
            totals += np.bincount(events.second, worth, NO_TERM + 1)[nouns.terms]
    shares = np.log1p(_for_labels(counts, objects)) - np.log1p(
        _for_labels(totals[:, None], objects)
    )
    adjacent = _pmi("window2", 1, objects, verbs) - _pmi("window20", 2, objects, verbs)
    return np.stack([shares, adjacent], axis=-1)


PAIR_FEATURES: dict[str, Callable[[Side, Side], Floats]] = {
    "window": partial(_pmi, "window20", 2),
    "caption window": partial(_pmi, "captions/window20", 1),
    "coordinated": partial(_syntax, [LINK["coord"]]),
    "placed": partial(_syntax, PLACING_LINKS),
    "typedm": _typedm,
    "conceptnet": _conceptnet,
    "at location": _at_location,
    "siglip": partial(_cosine, "siglip"),
    "owlvit": partial(_cosine, "owlvit"),
    "meaning": partial(_cosine, "meaning"),
    "same uses": partial(_cosine, "uses"),
    "same places": partial(_cosine, "places"),
    "look alike": _look_alike,
    "same word": _same_word,
    "other places": _other_places,
    "same places if common": _same_places_if_common,
    "both indoors": partial(_predicts, "indoors", "indoors"),
    "both natural": partial(_predicts, "natural", "natural"),
    "shows": partial(_predicts, "shows", "next noun"),
    "shown by": partial(_predicted, "shows", "next noun"),
    "contains": partial(_predicts, "contains", "next noun"),
    "contained by": partial(_predicted, "contains", "next noun"),
    "holds": partial(_predicts, "holds", "noun"),
    "held by": partial(_predicted, "holds", "noun"),
    "next to": partial(_predicts, "next to", "noun"),
    "next to it": partial(_predicted, "next to", "noun"),
    "is used to": partial(_predicts, "uses", "verb"),
    "is where people": partial(_predicts, "doings", "gerund"),
    "done to the like": _done_to_the_like,
}

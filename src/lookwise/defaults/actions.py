"""Take the default actions from text: verbs that a photo can show, with the objects they take."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core import english
from lookwise.core.arrays import Floats, best_first, unit_length
from lookwise.core.knowing import Role
from lookwise.core.labels import Label, Phrase, fold
from lookwise.core.tables import NO_TERM, Events
from lookwise.core.words import EDGE_RELATIONS, LINK, LINKS
from lookwise.knowledge.lexicon import Readings
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.phrasing import Phrasing
from lookwise.knowledge.vocabularies import Entry, default_objects
from lookwise.runtime.files import atomic_path

# What one clause is worth as a sign that photos show the action.
_ANY_CLAUSE, _BY_PERSON, _IN_CAPTION, _IN_CONCEPTNET, _LISTED = 0.3, 1.0, 3.0, 1.5, 10.0
_LEAST_SUPPORT = 0.6
_LEAST_SHARE = 0.002
_LEAST_BORROWED_SHARE = 0.008
_NEIGHBOURS = 12
_MOST_VERBS_AN_OBJECT = 30


class _Review:
    def __init__(self) -> None:
        notes = tomllib.loads(Path(__file__).with_name("review.toml").read_text(encoding="utf-8"))
        self.alone = set(notes["alone"].split())
        self.compounds = set(notes["compounds"])
        self.synonyms = {
            verb: n for n, line in enumerate(notes["synonyms"]) for verb in line.split(", ")
        }
        self._barred, self._too_large = set(notes["barred_objects"]), set(notes["too_large"])
        self._barred_actions = set(notes["barred_actions"])
        self.takes = {
            verb: {name for listed in names for name in notes["groups"].get(listed, [listed])}
            for verb, names in notes["takes"].items()
        }

    def allows(self, verb: str, thing: Entry) -> bool:
        name = thing.label.name
        is_too_large = verb in ("hold", "carry", "pick up") and name in self._too_large
        if is_too_large or name in self._barred or f"{verb} {name}" in self._barred_actions:
            return False
        return not self.takes[verb].isdisjoint((name, f"any {thing.category}"))


def choose_actions(mined: Mined, listed: Iterable[str], vectors: Floats) -> list[Phrase]:
    """The best attested come first. `vectors` say which default objects are alike."""
    review, phrasing, objects = _Review(), Phrasing(mined), default_objects()
    listed_phrases = [phrasing.analyse(Label.parse(text)) for text in listed]
    verbs = list(review.takes)
    own = _support(mined, verbs, objects, listed_phrases, phrasing)
    own *= [[review.allows(verb, thing) for verb in verbs] for thing in objects]
    shares = own / (own.sum(axis=1, keepdims=True) + 5)
    borrowed = _from_neighbours(shares, objects, vectors)

    scored = list(_alone(mined, listed_phrases, review, phrasing))
    for row, thing in enumerate(objects):
        attested = (own[row] >= _LEAST_SUPPORT) & (shares[row] >= _LEAST_SHARE) | (
            own[row] >= _LISTED
        )
        plausible = attested | (borrowed[row] >= _LEAST_BORROWED_SHARE)
        strength = own[row] + 10 * borrowed[row]
        groups: dict[object, int] = {}
        for column in best_first(strength * plausible, _MOST_VERBS_AN_OBJECT).tolist():
            if plausible[column] and review.allows(verbs[column], thing):
                groups.setdefault(review.synonyms.get(verbs[column], verbs[column]), column)
        for column in groups.values():
            phrase = phrasing.compose(
                Label.parse(verbs[column]), thing.label, choose_preposition=False
            )
            scored.append((float(strength[column]), phrase))
    actions = [phrase._replace(support=round(float(support), 1)) for support, phrase in scored]
    return sorted(actions, key=lambda action: (-action.support, action.text))


def write_actions(actions: Iterable[Phrase], path: Path) -> None:
    rows = [("label", "verb", "preposition", "object", "support")]
    rows += [
        (a.text, a.verb or "", a.preposition or "", a.object or "", str(a.support)) for a in actions
    ]
    with atomic_path(path) as temporary:
        temporary.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def _clause_support(mined: Mined) -> Iterator[tuple[Events, Floats]]:
    events, captions = mined.events("events"), mined.events("captions/events")
    yield events, _ANY_CLAUSE * events.count + _BY_PERSON * events.by_person
    yield captions, _IN_CAPTION * (captions.by_person + _ANY_CLAUSE * captions.count)


def _support(
    mined: Mined,
    verbs: list[str],
    objects: tuple[Entry, ...],
    listed: list[Phrase],
    phrasing: Phrasing,
) -> Floats:
    """How well each pair is attested, as (objects, verbs)."""
    lexicon = mined.lexicon
    columns = lexicon.readings([Label.parse(verb) for verb in verbs], Role.VERB)
    # No backing off to the head word here: what is done to a dog is not done to a hot dog.
    rows = Readings([lexicon.exact(thing.label.names) for thing in objects])
    links = np.maximum(columns.links, LINK["obj"])
    is_phrase = mined.edges.link == EDGE_RELATIONS.index("Phrase")
    table = np.zeros((len(rows.terms), len(verbs)), np.float32)
    for link in np.unique(links):
        block: Any = sum(
            e.block(worth * (e.link == link), columns.terms, rows.terms)
            for e, worth in _clause_support(mined)
        )
        if LINKS[link] == "obj":
            # ConceptNet's phrases have lost their prepositions, so they only add to what text has.
            block += (block > 0) * mined.edges.block(
                _IN_CONCEPTNET * mined.edges.count * is_phrase, columns.terms, rows.terms
            )
        table[:, links == link] = columns.mix(block).T[:, links == link]
    support = rows.mix(table / lexicon.frequencies[rows.terms, None]) * rows.frequency[:, None]
    for phrase in listed:
        names = (phrase.object, phrase.object.split()[-1]) if phrase.object else ()
        thing = next(filter(None, (phrasing.entry(Label.parse(name)) for name in names)), None)
        if thing and phrase.full_verb in verbs:
            support[objects.index(thing), verbs.index(phrase.full_verb)] += _LISTED
    return support


def _from_neighbours(shares: Floats, objects: tuple[Entry, ...], vectors: Floats) -> Floats:
    """What is done to the most similar objects of the same category."""
    centred = unit_length(vectors - vectors.mean(axis=0))
    categories = np.array([thing.category for thing in objects])
    similarity = np.clip(centred @ centred.T, 0.02, None) ** 2 * (categories[:, None] == categories)
    np.fill_diagonal(similarity, 0)
    similarity *= similarity >= np.sort(similarity, axis=1)[:, [-_NEIGHBOURS]]
    # The square roots ask for several neighbours to agree, not for one to be sure.
    weights = similarity * shares.sum(axis=1)
    return (weights @ np.sqrt(shares) / (weights.sum(axis=1, keepdims=True) + 1e-9)) ** 2 * 2


def _alone(
    mined: Mined, listed: list[Phrase], review: _Review, phrasing: Phrasing
) -> Iterator[tuple[float, Phrase]]:
    """Actions with no object."""
    support = Counter[str]()
    for events, worth in _clause_support(mined):
        for at in np.flatnonzero((events.second == NO_TERM) & (events.ongoing > 0)):
            support[mined.lexicon.names[events.first[at]]] += (
                worth[at] * events.ongoing[at] / events.count[at]
            )
    for phrase in listed:
        if fold(phrase.text) in review.compounds:
            yield _LISTED, phrase
        elif phrase.verb and english.is_gerund(phrase.text) and " " not in phrase.text:
            support[phrase.verb] += _LISTED  # type: ignore[assignment]
    groups = set()
    for verb, strength in support.most_common():
        group = review.synonyms.get(verb, verb)
        if verb in review.alone and strength >= _LEAST_SUPPORT and group not in groups:
            groups.add(group)
            yield strength, phrasing.compose(Label.parse(verb), None)

"""From a label to the terms of a pack, backing off when the pack does not hold it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from lookwise.core import english
from lookwise.core.arrays import Floats, Indices
from lookwise.core.knowing import Labels, Role
from lookwise.core.labels import Label, fold
from lookwise.core.words import LINK, PREPOSITIONS, Kind, Term
from lookwise.knowledge.pack import Section, decode_lines, encode_lines
from lookwise.knowledge.vocabularies import synonyms

ANY_LINK = -1

# How many of a label's own mentions its synonyms and its head word are worth.
_SYNONYM_MENTIONS = 200
_HEAD_MENTIONS = 30
_MODIFIER_MENTIONS = 12
_UNKNOWN_MENTIONS = 5


@dataclass(frozen=True)
class Reading:
    """A label as weighted terms, how often the text mentions it, and a verb's preposition."""

    weights: dict[int, float]
    mentions: float
    link: int = ANY_LINK


class Readings:
    """Several labels' readings, which turn a table over terms into one over labels."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._readings = readings
        self.mentions = np.array([reading.mentions for reading in readings], np.float32)
        self.frequency = self.mentions + _UNKNOWN_MENTIONS
        self.links = np.array([reading.link for reading in readings], np.intp)
        self.known = np.array([bool(reading.weights) for reading in readings], bool)
        self.terms = np.array(sorted({term for r in readings for term in r.weights}), np.intp)
        width = max((len(reading.weights) for reading in readings), default=0)
        padded = np.zeros((2, len(readings), width))
        for row, reading in enumerate(readings):
            padded[:, row, : len(reading.weights)] = (
                list(reading.weights),
                list(reading.weights.values()),
            )
        self._slots = np.searchsorted(self.terms, padded[0])
        self._weights = padded[1].astype(np.float32)

    def only(self, chosen: np.ndarray) -> "Readings":
        return Readings([self._readings[index] for index in np.flatnonzero(chosen).tolist()])

    def mix(self, table: Floats) -> Floats:
        """(terms, n) to (labels, n). An unknown label gets zeros."""
        mixed = np.zeros((len(self.frequency), table.shape[1]), np.float32)
        for slots, weights in zip(self._slots.T, self._weights.T, strict=True):
            rows = np.flatnonzero(weights)
            mixed[rows] += weights[rows, None] * table[slots[rows]]
        return mixed


def mix_both(given: Readings, targets: Readings, table: Floats) -> Floats:
    """(given terms, target terms) to (given labels, target labels)."""
    return targets.mix(np.ascontiguousarray(given.mix(table).T)).T


class Lexicon:
    def __init__(self, arrays: Section) -> None:
        self._arrays = arrays
        self.names = decode_lines(arrays["names"])
        self.kinds: Indices = arrays["kinds"]
        self.frequencies: Floats = np.maximum(arrays["frequencies"], 1).astype(np.float32)
        self._terms: dict[tuple[str, bool], list[int]] = {}
        for term, (name, kind) in enumerate(zip(self.names, self.kinds.tolist(), strict=True)):
            for is_verb, bit in ((False, 1), (True, 2)):
                if kind & bit:
                    self._terms.setdefault((name, is_verb), []).append(term)
        self.read = cache(self._read)

    @staticmethod
    def build(
        terms: Sequence[Term],
        frequencies: Mapping[Term, int],
        inflections: Counter[tuple[str, str, str]],
        relatives: Mapping[str, Sequence[str]] | None = None,
    ) -> Section:
        """`relatives` gives, for a noun outside `terms`, the nouns to read it as."""
        names = {term.name for term in terms}
        forms = sorted((-n, *key) for key, n in inflections.items() if key[0] in names)
        return {
            "names": encode_lines(term.name for term in terms),
            "kinds": np.array([term.kind for term in terms], np.uint8),
            "frequencies": np.array([frequencies.get(term, 0) for term in terms], np.uint32),
            "forms": encode_lines("\t".join(form[1:]) for form in forms),
            "relatives": encode_lines(
                "\t".join([k, *v]) for k, v in sorted((relatives or {}).items())
            ),
        }

    def readings(self, labels: Labels, role: Role) -> Readings:
        return Readings([self.read(label.names, role) for label in labels])

    def named(self, labels: Labels, role: Role) -> Readings:
        """As `readings`, but a noun with a term of its own, however rare, needs no head word."""

        def reading(label: Label) -> Reading:
            name = "" if role is Role.VERB else fold(label.name).strip()
            name = name and self._plain_noun(name)
            # A synonym often has other senses ("tap"), so the default name shares its place.
            names = dict.fromkeys([name, *synonyms(role).get(name, ())[:1]] if name else ())
            own = [terms[0] for text in names if (terms := self._terms.get((text, False)))]
            weights = dict.fromkeys(own, 1 / max(len(own), 1))
            return Reading(weights, 0) if own else self.read(label.names, role)

        return Readings([reading(label) for label in labels])

    def exact(self, names: Sequence[str]) -> Reading:
        """Nouns by their own terms alone, with no backing off."""
        terms = {
            t for name in names for t in self._terms.get((self._plain_noun(fold(name)), False), ())
        }
        total = sum(float(self.frequencies[term]) for term in terms)
        return Reading(
            {term: float(self.frequencies[term]) / total for term in sorted(terms)}, total
        )

    def lemma(self, word: str, is_verb: bool) -> str:
        """The dictionary form of a verb, or of a noun of one or more words."""
        stems = english.verb_stems(word) if is_verb else [word, *english.singulars(word)]
        if (word, is_verb) not in self._terms and (word, is_verb) in self._forms[0]:
            stems.insert(0, self._forms[0][word, is_verb])
        known = [stem for stem in stems if (fold(stem), is_verb) in self._terms]
        if known and not is_verb and word not in english.PLURAL_ONLY:
            # A tagger leaves a few plurals, such as "chairs", as they are.
            return max(known, key=lambda stem: self._frequency(fold(stem)))
        return (
            known[0]
            if known
            else stems[len(stems) > 1 and not is_verb and english.looks_plural(word)]
        )

    def has_word(self, word: str) -> bool:
        """Whether text has it as a noun or a verb, in any form."""
        is_known = (self.lemma(word, False), False) in self._terms or word in self._relatives
        return is_known or (self.lemma(word, True), True) in self._terms

    def is_mostly_verb(self, word: str) -> bool:
        """True of "walking", and not of "building"."""
        verbs = self._terms.get((self.lemma(word, True), True), ())
        return 8 * self._frequency(word) < sum(float(self.frequencies[term]) for term in verbs)

    def gerund(self, verb: str) -> str:
        return self._forms[1].get(verb) or english.gerund(verb)

    def split_verb(self, name: str) -> tuple[str, str | None]:
        """ "sitting on" as ("sit", "on")."""
        first, *rest = name.split()
        return self.lemma(first, True), next((word for word in rest if word in PREPOSITIONS), None)

    @cached_property
    def _forms(self) -> tuple[dict[tuple[str, bool], str], dict[str, str]]:
        lemmas: dict[tuple[str, bool], str] = {}
        gerunds: dict[str, str] = {}
        for line in decode_lines(self._arrays["forms"]):
            lemma, tag, form = line.split("\t")
            lemmas.setdefault((form, tag == "VBG"), lemma)
            if tag == "VBG" and form.endswith("ing") and form != lemma:
                gerunds.setdefault(lemma, form)
        return lemmas, gerunds

    @cached_property
    def _relatives(self) -> dict[str, str]:
        return dict(line.split("\t", 1) for line in decode_lines(self._arrays["relatives"]))

    def _frequency(self, noun: str) -> float:
        return sum(float(self.frequencies[term]) for term in self._terms.get((noun, False), ()))

    def _read(self, names: tuple[str, ...], role: Role) -> Reading:
        names = tuple(filter(str.strip, map(fold, names))) or ("-",)
        link = ANY_LINK
        if role is Role.VERB:
            verb, preposition = self.split_verb(names[0])
            link = LINK[preposition] if preposition else ANY_LINK
            mentions = self._mentions(verb, True) or self._verb_by_spelling(verb)
            frequency = float(mentions.total())
        else:
            mentions, frequency = self._noun_mentions(names, role)
        total = sum(mentions.values())
        weights = {term: number / total for term, number in mentions.items()}
        return Reading(weights, frequency, link)

    def _mentions(self, name: str, is_verb: bool, most: float = np.inf) -> Counter[int]:
        terms = self._terms.get((name, is_verb), ())
        return Counter({term: min(float(self.frequencies[term]), most) for term in terms})

    def _verb_by_spelling(self, verb: str) -> Counter[int]:
        """The verb inside "repaint" or "unzip"."""
        inner = (self._mentions(verb[start:], True, _HEAD_MENTIONS) for start in (2, 3, 4))
        return next(filter(None, inner), Counter()) if len(verb) > 4 else Counter()

    def _noun_mentions(self, names: tuple[str, ...], role: Role) -> tuple[Counter[int], float]:
        name, *others = (self._plain_noun(name) for name in names)
        mentions = self._mentions(name, False)
        # Later names of a list are often its rarer senses: "toilet, can, pot, throne".
        others = others[:1] if mentions.total() > _SYNONYM_MENTIONS else others
        for other in dict.fromkeys([*synonyms(role).get(name, ()), *others]):
            mentions |= self._mentions(self._plain_noun(other), False, _SYNONYM_MENTIONS)
        frequency = mentions.total()
        if frequency < 10 * _HEAD_MENTIONS:
            mentions.update(self._backed_off(name))
        return mentions, frequency

    def _plain_noun(self, name: str) -> str:
        name = english.without_determiner(" ".join(name.split()))
        words = name.split()
        if (name, False) in self._terms and not name.endswith("s"):
            return name
        spellings = [self.lemma(name, False), self.lemma(name.replace(" ", ""), False)]
        # Scene data sets put the qualifier last: "mountain snowy".
        spellings += [" ".join(words[::-1])] * (len(words) == 2)
        return next((text for text in spellings if (text, False) in self._terms), spellings[0])

    def _backed_off(self, name: str) -> Counter[int]:
        """A noun's relatives, else the words it is made of: the head most of all."""
        mentions = Counter[int]()
        words = name.split()
        if len(words) == 1 and (name, False) in self._terms:
            return mentions
        for relative in filter(None, self._relatives.get(name, "").split("\t")):
            mentions.update(self._mentions(relative, False, _HEAD_MENTIONS))
        if len(words) == 1:
            endings = (
                self._mentions(name[n:], False, _HEAD_MENTIONS) for n in range(3, len(name) - 3)
            )
            return mentions or next(filter(None, endings), mentions)
        joints = [place for place, word in enumerate(words) if place and word in PREPOSITIONS]
        head = joints[0] - 1 if joints else len(words) - 1
        for place, word in enumerate(words[:8]):
            share = _HEAD_MENTIONS if place == head else _MODIFIER_MENTIONS
            lemma = self.lemma(word, False)
            found = self._mentions(lemma, False, share)
            mentions.update(found or self._backed_off(lemma))
        return mentions

    def knows(self, label: Label, role: Role) -> bool:
        return bool(self.read(label.names, role).weights)

    def has_verb(self, verb: str) -> bool:
        return (verb, True) in self._terms

    def of_kind(self, kind: Kind) -> Indices:
        return np.flatnonzero(self.kinds & kind)

"""Read word-link-word tuples and action events off dependency parses.

It follows spaCy's English labels and Universal Dependencies alike. Every occurrence becomes one
64-bit key: 16 bits for the first term, 7 for the link, 16 for the second, 25 for its surface form.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookwise.core.arrays import Indices
from lookwise.core.tables import NO_TERM
from lookwise.core.words import ARTICLES, LINK, PEOPLE, PREPOSITIONS, Kind
from lookwise.text.terms import Mask, Terms

Keys = NDArray[np.uint64]
FORM_BITS = 25

_PRONOUNS = frozenset("i you he she we they who someone somebody everyone".split())
_LINK_OF_PREPOSITION = {name: LINK[name] for name in PREPOSITIONS} | {
    "upon": LINK["on"],
    "atop": LINK["on"],
    "towards": LINK["toward"],
    "underneath": LINK["under"],
}
_VERB_TAGS = ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ")


def make_keys(first: Indices, link: Indices | int, second: Indices, form: Indices | int) -> Keys:
    first, link, second, form = (
        np.asarray(p).astype(np.uint64) for p in (first, link, second, form)
    )
    return first << 48 | link << 41 | second << FORM_BITS | form  # type: ignore[return-value]


def split_keys(keys: Keys) -> tuple[Indices, Indices, Indices]:
    first, link, second = keys >> 48, keys >> 41 & 127, keys >> FORM_BITS & 0xFFFF
    return first.astype(np.uint16), link.astype(np.uint8), second.astype(np.uint16)


class Syntax:
    """Arrays here have an entry for each token. Those of positions hold -1 for "none"."""

    def __init__(self, terms: Terms, ids: Indices) -> None:
        self._terms = terms
        self._ids = ids
        self._head = terms.shard.head
        self._is_noun = terms.kind == Kind.NOUN
        self._is_verb = terms.kind == Kind.VERB

    def tuple_keys(self) -> Keys:
        nouns = np.flatnonzero(self._is_noun)
        governor, link = (column[nouns] for column in self._attachment)
        coordinated = nouns[self._relation("conj")[nouns] & self._is_noun[self._head[nouns]]]
        verbs = np.flatnonzero(self._is_verb & (self._subject >= 0))
        subjects = self._subject[verbs]
        subject_link = np.select(
            [self._is_passive[verbs], self._object[verbs] >= 0],
            [LINK["passive"], LINK["sbj_tr"]],
            LINK["sbj_intr"],
        )
        subject_link[~self._is_noun[subjects]] = -1
        objects = nouns[link == LINK["obj"]]
        actions = self._attachment[0][objects]
        doers = np.where(self._is_noun[self._subject[actions]], self._subject[actions], -1)
        return np.concatenate([
            self._keys(governor, link, nouns),
            self._keys(self._head[coordinated], LINK["coord"], coordinated),
            self._keys(verbs, subject_link, subjects),
            # The verb between two nouns is part of the link's surface form.
            self._keys(doers, LINK["verb"], objects, (self._ids[actions] + 1) % 2**15 << 10),
        ])  # fmt: skip

    def event_keys(self) -> Keys:
        """Active clauses. The form holds the noun's form, a bit for a person, and one for -ing."""
        governor, link = self._attachment
        nouns = np.flatnonzero(self._is_noun & (link >= 0) & self._is_verb[governor])
        verbs, link = governor[nouns], link[nouns]
        particle = self._preposition[self._particle]
        has_particle = self._particle >= 0
        is_direct = link == LINK["obj"]
        # In "put a cup on the table", the table is not what the action is done to.
        is_whole = is_direct | ((self._object[verbs] < 0) & (link != LINK["iobj"]))
        link = np.where(is_direct & has_particle[verbs], particle[verbs], link)
        link[~is_whole] = -1

        complement = self._child("xcomp", "ccomp", "acomp", "attr", "oprd")
        alone = np.flatnonzero(
            self._is_verb & (self._object < 0) & (complement < 0) & ~has_particle
        )
        verbs = np.concatenate([verbs, alone])
        link = np.concatenate([link, np.full(len(alone), LINK["obj"])])
        second = np.concatenate([self._ids[nouns], np.full(len(alone), NO_TERM)])
        form = np.concatenate([self._form[nouns], np.zeros(len(alone), np.int64)])
        form |= self._by_person[verbs] << 5 | self._terms.has("tag", "VBG")[verbs] << 6
        usable = (self._ids[verbs] >= 0) & (link >= 0) & (second >= 0) & ~self._is_passive[verbs]
        return make_keys(self._ids[verbs], link, second, form)[usable]

    def _keys(
        self, first: Indices, link: Indices | int, second: Indices, extra: Indices | int = 0
    ) -> Keys:
        usable = (first >= 0) & (link >= 0) & (self._ids[first] >= 0) & (self._ids[second] >= 0)
        form = self._form[first] << 5 | self._form[second] | extra
        return make_keys(self._ids[first], link, self._ids[second], form)[usable]

    def _relation(self, *names: str) -> Mask:
        return self._terms.has("relation", *names)

    def _child(self, *relations: str) -> Indices:
        children = np.flatnonzero(self._relation(*relations))
        child = np.full(len(self._head), -1)
        child[self._head[children]] = children
        return child

    @cached_property
    def _object(self) -> Indices:
        return self._child("dobj", "obj")

    @cached_property
    def _particle(self) -> Indices:
        return self._child("prt", "compound:prt")

    @cached_property
    def _preposition(self) -> Indices:
        return self._terms.by_lemma(_LINK_OF_PREPOSITION, -1)

    @cached_property
    def _attachment(self) -> tuple[Indices, Indices]:
        """Each noun's governor and link, or -1. Conjuncts share the first one's."""
        head = self._head
        case = self._child("case")
        case_link = np.where((case >= 0) & ~self._relation("conj"), self._preposition[case], -1)
        is_prepositional = self._relation("pobj")
        link = np.select(
            [
                self._relation("dobj", "obj") & self._is_verb[head],
                self._relation("dative", "iobj"),
                self._relation("compound") & self._is_noun[head],
                is_prepositional,
            ],
            [LINK["obj"], LINK["iobj"], LINK["nmod"], self._preposition[head]],
            case_link,
        )
        governor = np.where(is_prepositional, head[head], head)
        # "The cup is on the table" links the cup with the table.
        subject = self._child("nsubj")
        is_copula = self._terms.by_lemma({"be": 1}, 0) == 1
        governor = np.where(is_copula[governor] & is_prepositional, subject[governor], governor)
        governor = np.where((self._child("cop") >= 0) & (case_link >= 0), subject, governor)

        first = np.where(self._relation("conj") & self._is_noun[head], head, np.arange(len(head)))
        for _ in range(3):
            first = first[first]
        return governor[first], np.where(governor[first] >= 0, link[first], -1)

    @cached_property
    def _subject(self) -> Indices:
        """A verb's own subject, the noun it describes, or the subject of the verb it hangs on."""
        subject = self._child("nsubj", "nsubjpass", "nsubj:pass")
        is_participle = self._relation("acl") & self._terms.has("tag", "VBG", "VBN")
        subject = np.where((subject < 0) & is_participle, self._head, subject)
        inherits = self._relation("conj", "xcomp", "advcl", "vc")
        for _ in range(2):
            subject = np.where((subject < 0) & inherits, subject[self._head], subject)
        return subject

    @cached_property
    def _is_passive(self) -> Mask:
        after_be = self._relation("vc") & (self._terms.by_lemma({"be": 1}, 0) == 1)[self._head]
        has_no_auxiliary = (self._child("aux") < 0) & ~self._relation("vc") & (self._object < 0)
        marked = self._child("auxpass", "aux:pass", "nsubjpass", "nsubj:pass") >= 0
        return marked | (self._terms.has("tag", "VBN") & (after_be | has_no_auxiliary))

    @cached_property
    def _by_person(self) -> Indices:
        is_person = self._terms.by_lemma(dict.fromkeys(PEOPLE | _PRONOUNS, 1), 0) == 1
        is_name = self._terms.has("pos", "PROPN") & ~self._is_noun
        is_order = (self._subject < 0) & self._terms.has("tag", "VB") & (self._child("aux") < 0)
        return (((self._subject >= 0) & (is_person | is_name)[self._subject]) | is_order).astype(
            int
        )

    @cached_property
    def _form(self) -> Indices:
        """Five bits: a noun's determiner, modifier and number, or a verb's tag and auxiliary."""
        articles = {"a": 1, "an": 1, "the": 2}
        determiner = self._child("det", "nummod")
        article = np.select(
            [self._child("poss", "nmod:poss") >= 0, determiner >= 0],
            [
                ARTICLES.index("their"),
                self._terms.by_lemma(articles, ARTICLES.index("other"))[determiner],
            ],
            ARTICLES.index(""),
        )
        noun_form = article << 2 | (self._child("amod") >= 0) << 1 | self._terms.has("tag", "NNS")
        tag = np.select([self._terms.has("tag", tag) for tag in _VERB_TAGS], range(len(_VERB_TAGS)))
        verb_form = tag << 1 | (self._child("aux", "auxpass", "aux:pass") >= 0)
        return np.where(self._is_verb, verb_form, noun_form)

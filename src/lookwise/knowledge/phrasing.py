"""Actions as good English: "brushing teeth", "pouring water", "sitting on a bench"."""

from functools import cache

import numpy as np

from lookwise.core import english
from lookwise.core.knowing import Role
from lookwise.core.labels import Label, Phrase, fold
from lookwise.core.words import ARTICLES, LINK, LINKS, PREPOSITIONS
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Pack
from lookwise.knowledge.vocabularies import Entry, default_objects

_SUBJECTS = ("person", "people", "someone", "is", "are", "to", "a")
# Fewer clauses than this say nothing about how a pair is usually worded.
_ENOUGH_CLAUSES = 4
# Text also uses the plural to generalise ("people ride camels"), so it is trusted only for these.
_COME_IN_NUMBERS = ("", "produce", "body part", "kitchenware", "nature", "toy", "clothing")


@cache
def _entries() -> dict[str, Entry]:
    return {fold(name): entry for entry in default_objects() for name in entry.label.names}


class Phrasing:
    def __init__(self, mined: Mined) -> None:
        self._lexicon = mined.lexicon
        self._events = mined.events("events")

    def entry(self, thing: Label) -> Entry | None:
        """The default object that a label names, if there is one."""
        return _entries().get(fold(self._object_lemma(thing.name)))

    def noun_phrase(self, thing: Label) -> str:
        """As in "a horse", "water" or "chairs"."""
        entry = _entries().get(fold(thing.name))
        if entry and entry.label.name == thing.name:
            return entry.phrase
        if thing.name.split()[0] in english.DETERMINERS or english.looks_plural(thing.name):
            return thing.name
        return english.with_article(thing.name, entry.article if entry else "a")

    def compose(self, verb: Label, thing: Label | None, choose_preposition: bool = True) -> Phrase:
        """A bare verb gets the preposition that text uses: sit + bench is "sitting on a bench"."""
        lemma, preposition = self._lexicon.split_verb(verb.name)
        words = [self._lexicon.gerund(lemma), *verb.name.split()[1:]]
        if thing is None:
            return Phrase(" ".join(words), " ".join(words), lemma, preposition, None)
        rows = self._clauses(verb, thing)
        links, counts = self._events.link[rows], self._events.count[rows]
        if choose_preposition and len(words) == 1 and counts.sum() >= _ENOUGH_CLAUSES:
            uses = np.bincount(links, counts)
            if uses[LINK["obj"]] < 0.1 * uses.max():
                preposition = LINKS[int(uses.argmax())]
                words.append(preposition)
        rows = rows[links == LINK[preposition or "obj"]]
        noun = self._object_words(" ".join([lemma, *words[1:]]), thing, rows)
        text = noun if noun.split()[:1] == words else " ".join([*words, noun])  # "playing cards"
        return Phrase(text, text, lemma, preposition, self._object_lemma(thing.name))

    def analyse(self, action: Label) -> Phrase:
        """A user's whole phrase, such as `riding_a_bike` or "ride bike"."""
        words = action.name.split()
        while len(words) > 1 and words[0] in _SUBJECTS:
            words = words[1:]
        # The verb comes first, but last in "rock climbing", whose second word names no object.
        verbs = [self._lexicon.lemma(word, True) for word in words]
        known = [n for n, verb in enumerate(verbs) if self._lexicon.has_verb(verb)]
        ongoing = [n for n in known if english.is_gerund(words[n])]
        at = (
            ongoing[0]
            if ongoing
            and ((len(words) == 2 and not self.entry(Label.parse(words[1]))) or 0 not in known)
            else 0
        )
        verb = verbs[at]
        if at not in known and not (english.is_gerund(words[at]) and len(words) > 1):
            wording = " ".join(words)
            return Phrase(
                action.text,
                wording if english.is_gerund(wording) else f"doing {wording}",
                None,
                None,
                None,
            )
        if not english.is_gerund(words[at]):
            words[at] = self._lexicon.gerund(verb)
        rest = words[at + 1 :]
        preposition = rest.pop(0) if rest and rest[0] in PREPOSITIONS else None
        rest = rest[: next((n for n, word in enumerate(rest) if n and word in PREPOSITIONS), None)]
        noun = " ".join(word for word in rest if word not in english.DETERMINERS)
        return Phrase(
            action.text,
            " ".join(words),
            verb,
            preposition,
            self._object_lemma(noun) if noun else None,
        )

    def _object_lemma(self, name: str) -> str:
        name = english.without_determiner(name)
        return name if fold(name) in _entries() else self._lexicon.lemma(name, False)

    def _clauses(self, verb: Label, thing: Label) -> np.ndarray:
        verbs = self._lexicon.read(verb.names, Role.VERB).weights
        noun = self._lexicon.read((thing.name,), Role.OBJECT).weights
        lemma = fold(self._object_lemma(thing.name))
        own = [term for term in noun if self._lexicon.names[term] == lemma]
        rows = [self._events.between(first, second) for first in verbs for second in own]
        return np.concatenate([np.empty(0, np.intp), *rows])

    def _object_words(self, verb: str, thing: Label, rows: np.ndarray) -> str:
        usual = self.noun_phrase(thing)
        if not usual.startswith(("a ", "an ")) or usual == thing.name:
            return usual
        category = entry.category if (entry := self.entry(thing)) else ""
        if category == "instrument" and verb == "play":
            return f"the {thing.name}"
        if verb == "herd":
            return english.plural(thing.name)
        if category == "gear" and verb == "play":
            return thing.name
        clauses = self._events.count[rows[0]] if len(rows) else 0
        if clauses >= _ENOUGH_CLAUSES // 2 and self._events.plural[rows[0]]:
            return english.plural(thing.name) if category in _COME_IN_NUMBERS else usual
        # A default object is known to take an article, except in "watching television".
        may_be_bare = (entry is None or verb == "watch") and clauses >= 5 * _ENOUGH_CLAUSES
        return thing.name if may_be_bare and not ARTICLES[self._events.article[rows[0]]] else usual


@cache
def default_phrasing() -> Phrasing:
    return Phrasing(Mined(Pack()))

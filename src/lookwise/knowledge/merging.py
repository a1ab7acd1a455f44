"""Propose which labels of a data set name the same thing (Le et al., 3.2.1)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lookwise.core.english import PLURAL_ONLY, is_gerund
from lookwise.core.knowing import Role
from lookwise.core.labels import Label, fold
from lookwise.knowledge.lexicon import Lexicon
from lookwise.knowledge.vocabularies import synonyms

# What says how a thing is seen, or what it is like, and leaves it the same kind of thing.
_VIEWS = frozenset(
    "occluded ocluded occlude crop cropped truncated partial part whole side front frontal rear "
    "back top left right view open closed".split()
)
_QUALITIES = frozenset(
    "small little big large tall short long old new wooden metal plastic white black red green "
    "blue yellow brown grey gray pink purple empty open closed".split()
)
# A shorter word is one letter away from too many others.
_SHORTEST_CORRECTED = 6


class Merge(NamedTuple):
    label: str
    into: str
    reason: str
    annotations: int


def propose_merges(counts: Mapping[str, int], lexicon: Lexicon) -> list[Merge]:
    """Each group of labels goes into its plainest, or else its commonest."""
    names = {text: _words(text) for text in counts}
    reader = _Reader(lexicon, {lexicon.lemma(name, False) for name in names.values() if name})
    groups: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    for text, name in names.items():
        meaning, reasons = reader.read(name) if name else (text, [])
        groups[meaning].append((text, reasons))
    merges = []
    for meaning, members in groups.items():
        into, _ = min(
            members,
            key=lambda m: (
                len(set(m[1]) - {"synonym"}),
                -counts[m[0]],
                names[m[0]] != meaning,
                len(m[0]),
            ),
        )
        own = dict(members)[into]
        merges += [
            Merge(text, into, ", ".join(reasons or own) or "spelling", counts[text])
            for text, reasons in members
            if text != into
        ]
    return sorted(merges, key=lambda merge: (merge.into.lower(), merge.label.lower()))


def _words(text: str) -> str:
    name = fold(Label.parse(text).name)
    return " ".join(re.sub(r"(?<=[a-z]{3})\s*\d+$|[.!?*]+$", "", name).split())


class _Reader:
    def __init__(self, lexicon: Lexicon, listed: set[str]) -> None:
        self._lexicon, self._listed = lexicon, listed
        words = Counter(word for name in listed for word in name.split())
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for word, _ in words.most_common():
            if lexicon.has_word(word) or word in _VIEWS:
                for key in _near(word):
                    self._spellings[key].append(word)

    def read(self, name: str) -> tuple[str, list[str]]:
        """The plainest name of the same thing, and what was changed to get it."""
        reasons = []
        for reason, step in (
            ("typing error", self._corrected),
            ("modifier", self._unmodified),
            ("plural", self._singular),
            ("synonym", _synonym),
        ):
            name, before = step(name), name
            reasons += [reason] * (name != before)
        return name, reasons

    def _corrected(self, name: str) -> str:
        def corrected(word: str) -> str:
            if len(word) < _SHORTEST_CORRECTED or word in _VIEWS or self._lexicon.has_word(word):
                return word
            near = {other for key in _near(word) for other in self._spellings.get(key, ())}
            near = {
                self._singular(other)
                for other in near
                if other[0] == word[0] and not word.endswith(other)
            }
            return near.pop() if len(near) == 1 else word

        return " ".join(map(corrected, name.split()))

    def _unmodified(self, name: str) -> str:
        """A name that text knows as a whole, such as "white board", is left alone."""
        while len(words := name.split()) > 1 and not self._is_thing(name):
            opening, ending = " ".join(words[:-1]), " ".join(words[1:])
            is_doing = is_gerund(words[-1]) and self._lexicon.is_mostly_verb(words[-1])
            if words[-1] in _VIEWS or (is_doing and self._singular(opening) in self._listed):
                name = opening
            elif words[0] in _QUALITIES and self._singular(ending) in self._listed:
                name = ending
            else:
                break
        return name

    def _is_thing(self, name: str) -> bool:
        spellings = (self._singular(name), self._singular(name).replace(" ", ""))
        return any(
            text in synonyms(Role.OBJECT) or self._lexicon.has_word(text) for text in spellings
        )

    def _singular(self, name: str) -> str:
        is_own_name = name in synonyms(Role.OBJECT) or name.endswith(PLURAL_ONLY)
        return name if is_own_name else self._lexicon.lemma(name, False)


def _synonym(name: str) -> str:
    table = synonyms(Role.OBJECT)
    return (table.get(name) or table.get(name.replace(" ", "")) or (name,))[0]


def _near(word: str) -> Iterator[str]:
    """Two words that are one slip of the finger apart share one of these."""
    yield word
    yield from (word[:at] + word[at + 1 :] for at in range(len(word)))

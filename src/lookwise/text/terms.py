"""Which tokens of a shard are nouns and verbs, and under which term each is counted."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookwise.core.arrays import Indices
from lookwise.core.english import PLURAL_ONLY
from lookwise.core.labels import fold
from lookwise.core.words import PREPOSITIONS, Kind, Term
from lookwise.text.shard import Shard

Mask = NDArray[np.bool_]

FUNCTION_WORDS = frozenset(PREPOSITIONS) | frozenset(
    "a an the this that these those some any each every all both no not nor and or but if as so "
    "than then there here when where while which who whom whose what why how i me my you your he "
    "him his she her it its we us our they them their be have do will would shall should can "
    "could may might must very too also only just more most much many other such own same after "
    "before until since upon again ever never always now still yet because though although one "
    "himself herself itself myself themselves ll re ve don didn doesn isn wasn".split()
)

# spaCy's suffix rules get these wrong: "swinging" is not a form of "swinge".
_MISREAD_LEMMAS = {
    "swinge": "swing",
    "singe": "sing",
    "ashe": "ash",
    "bunche": "bunch",
    "instal": "install",
}
_LEMMAS_OF_PLURALS = {"leaves": "leaf", "geese": "goose"} | {word: word for word in PLURAL_ONLY}


class Terms:
    """A shard's tokens, read as terms. `units` are names of several words that count as one."""

    def __init__(self, shard: Shard, units: Collection[str] = ()) -> None:
        self.shard = shard
        self._names: dict[str, int] = {}
        folded = [self._name_id(fold(text.lower())) for text in shard.strings]
        name_of = np.array(folded, np.int64)
        self.lemma = name_of[shard.lemma]
        for wrong, right in _MISREAD_LEMMAS.items():
            if wrong in self._names:
                self.lemma[self.lemma == self._names[wrong]] = self._name_id(right)
        for form, lemma in _LEMMAS_OF_PLURALS.items():
            self.lemma[self.has("form", form, form.title()) & self.has("tag", "NNS")] = (
                self._name_id(lemma)
            )
        self.is_word = ~self.has("pos", "PUNCT", "SPACE", "SYM")
        self.kind = self._kinds()
        self._join_units(units, name_of[shard.form])

    def _name_id(self, name: str) -> int:
        return self._names.setdefault(name, len(self._names))

    @cached_property
    def _string_ids(self) -> dict[str, int]:
        """Where a string stands twice, the columns point at the first."""
        strings = self.shard.strings
        return dict(zip(reversed(strings), range(len(strings) - 1, -1, -1), strict=True))

    def has(self, column: str, *values: str) -> Mask:
        """The tokens whose `column` holds one of `values`."""
        found = np.zeros(len(self.lemma), bool)
        for value in self._string_ids.keys() & values:
            found |= getattr(self.shard, column) == self._string_ids[value]
        return found

    def by_lemma(self, values: Mapping[str, int], default: int) -> Indices:
        """Each token's entry in `values`."""
        table = np.full(len(self._names), default, np.int64)
        for name, value in values.items():
            if name in self._names:
                table[self._names[name]] = value
        return table[self.lemma]

    def _kinds(self) -> Indices:
        names = list(self._names)
        spelt = np.array(
            [len(name) > 1 and name.replace(" ", "").isalpha() for name in names], bool
        )
        is_function = np.array([name in FUNCTION_WORDS for name in names], bool)[self.lemma]
        lower_case = np.array([text.islower() for text in self.shard.strings], bool)
        # Taggers take rare nouns for names; a real name has a capital.
        is_noun = self.has("pos", "NOUN") | (self.has("pos", "PROPN") & lower_case[self.shard.form])
        is_verb = self.has("pos", "VERB") & (self.by_lemma({"be": 1}, 0) == 0)
        is_untagged = self.has("pos", "") & ~is_function
        kinds = np.select([is_noun, is_verb, is_untagged], [Kind.NOUN, Kind.VERB, Kind.EITHER], 0)
        return np.where(spelt[self.lemma], kinds, 0)

    def _join_units(self, units: Collection[str], form: Indices) -> None:
        """A unit takes the place of its last word, and its other words stop being terms."""
        positions = np.flatnonzero(~self.has("form", "-"))
        paragraph = np.searchsorted(self.shard.paragraph_ends, positions, side="right")
        base = len(self._names)
        by_length: dict[int, dict[int, str]] = {}
        for unit in units:
            words = unit.split()
            if 1 < len(words) <= 3 and all(word in self._names for word in words):
                key = sum(self._names[word] * base**place for place, word in enumerate(words))
                by_length.setdefault(len(words), {})[key] = unit
        last_words = (self.lemma[positions], form[positions])
        taken = np.zeros(len(self.lemma), bool)
        for length, named in sorted(by_length.items(), reverse=True):
            starts = np.arange(max(len(positions) - length + 1, 0))
            opening = sum(form[positions[starts + n]] * base**n for n in range(length - 1))
            for last in last_words:
                keys = opening + last[starts + length - 1] * base ** (length - 1)
                for start in np.flatnonzero(np.isin(keys, list(named))):
                    span = positions[start : start + length]
                    if paragraph[start] == paragraph[start + length - 1] and not taken[span].any():
                        taken[span] = True
                        self._mark_unit(span, named[int(keys[start])])

    def _mark_unit(self, span: Indices, unit: str) -> None:
        untagged = self.kind[span[-1]] == Kind.EITHER
        self.kind[span] = 0
        self.kind[span[-1]] = Kind.EITHER if untagged else Kind.NOUN
        self.lemma[span[-1]] = self._name_id(unit)

    @cached_property
    def _distinct(self) -> tuple[list[Term], Indices]:
        """The shard's terms, and each token's index among them, or -1."""
        keys = self.lemma * 4 + self.kind
        present = np.flatnonzero(np.bincount(keys[self.kind > 0]))
        index = np.full(len(self._names) * 4, -1)
        index[present] = np.arange(len(present))
        names, kinds = list(self._names), {int(kind): kind for kind in Kind.__members__.values()}
        return [Term(names[key // 4], kinds[key % 4]) for key in present.tolist()], index[keys]

    def frequencies(self) -> Counter[Term]:
        terms, local = self._distinct
        return Counter(dict(zip(terms, np.bincount(local[local >= 0]).tolist(), strict=True)))

    def inflections(self) -> Counter[tuple[str, str, str]]:
        """Counts of (lemma, tag, form) for plurals and -ing forms, which phrases are built from."""
        chosen = np.flatnonzero(self.has("tag", "NNS", "VBG") & (self.kind > 0))
        shard = self.shard
        rows = zip(
            *(part[chosen].tolist() for part in (shard.lemma, shard.tag, shard.form)), strict=True
        )
        found: Counter[tuple[str, str, str]] = Counter()
        for (lemma, tag, form), number in Counter(rows).items():
            text = shard.strings
            found[fold(text[lemma].lower()), text[tag], fold(text[form].lower())] += number
        return found

    def spellings(self) -> Counter[tuple[str, str]]:
        """Counts of (form in lower case, lemma), for the words that are not names or pronouns."""
        chosen = self.is_word & ~self.has("pos", "PROPN", "PRON")
        names, found = list(self._names), Counter[tuple[str, str]]()
        pairs = Counter(
            zip(self.shard.form[chosen].tolist(), self.lemma[chosen].tolist(), strict=True)
        )
        for (form, lemma), number in pairs.items():
            found[self.shard.strings[form].lower(), names[lemma]] += number
        return found

    def ids(self, vocabulary: Mapping[tuple[str, int], int]) -> Indices:
        """Each token's index in `vocabulary`, or -1."""
        terms, local = self._distinct
        return np.array([*(vocabulary.get(term, -1) for term in terms), -1], np.int64)[local]

    def sentence_ends(self) -> Indices:
        """A sentence is the tokens that share a root."""
        root = self.shard.head
        for _ in range(8):
            root = root[root]
        return np.append(np.flatnonzero(np.diff(root)) + 1, len(root))

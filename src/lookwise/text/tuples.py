"""Add up the keys of many shards into TypeDM tuples and action events."""

from collections.abc import Iterator, Mapping

import numpy as np

from lookwise.core.arrays import Indices
from lookwise.core.errors import CorpusError
from lookwise.core.labels import fold
from lookwise.core.tables import MOST_TERMS, Events, Tuples, lmi
from lookwise.core.words import ARTICLES, LINK, Kind, Term
from lookwise.text.corpus import CorpusFile
from lookwise.text.syntax import FORM_BITS, Keys, make_keys, split_keys


def _run_starts(sorted_keys: Indices) -> Indices:
    return np.flatnonzero(np.append(True, sorted_keys[1:] != sorted_keys[:-1])[: len(sorted_keys)])


class KeyCounter:
    """Memory follows the number of distinct keys, not the number added."""

    def __init__(self) -> None:
        self._keys: Keys = np.empty(0, np.uint64)
        self._counts: Indices = np.empty(0, np.uint32)
        self._waiting: list[Keys] = []

    def add(self, keys: Keys) -> None:
        self._waiting.append(keys)
        if sum(map(len, self._waiting)) > max(2**22, len(self._keys) // 4):
            self.totals()

    def totals(self) -> tuple[Keys, Indices]:
        """The distinct keys in order, and their counts."""
        if self._waiting:
            new, counts = np.unique(np.concatenate(self._waiting), return_counts=True)
            self._waiting = []
            places = np.searchsorted(self._keys, new)
            known = places < len(self._keys)
            known[known] = self._keys[places[known]] == new[known]
            self._counts[places[known]] += counts[known].astype(np.uint32)
            self._keys = np.insert(self._keys, places[~known], new[~known])
            self._counts = np.insert(self._counts, places[~known], counts[~known])
        return self._keys, self._counts


def typedm(keys: Keys, counts: Indices) -> Tuples:
    """Weight each tuple by the LMI of its number of distinct surface forms (Baroni and Lenci)."""
    starts = _run_starts(keys >> FORM_BITS)
    first, link, second = split_keys(keys[starts])
    forms = np.diff(starts, append=len(keys)).astype(np.uint32)
    # With the inverse tuples counted too, a word has one total for both of its places.
    word_totals = np.bincount(first, forms, MOST_TERMS) + np.bincount(second, forms, MOST_TERMS)
    total = 2.0 * forms.sum()
    expected = word_totals[first] * np.bincount(link, forms)[link] * word_totals[second] / total**2
    score = lmi(forms / 1, expected).astype(np.float32)
    return Tuples(
        first, link, second, np.add.reduceat(counts, starts, dtype=np.uint32), forms, score
    )


def events(keys: Keys, counts: Indices) -> Events:
    starts = _run_starts(keys >> FORM_BITS)

    def total(chosen: np.ndarray) -> Indices:
        return np.add.reduceat(counts * chosen.astype(bool), starts, dtype=np.uint32)

    wordings = [
        (article, plural) for article in range(ARTICLES.index("other")) for plural in (0, 1)
    ]
    uses = [
        total((keys >> 2 & 7 == article) & (keys & 1 == plural)) for article, plural in wordings
    ]
    # Running text says "the horse" of a horse it has met; a caption does not, so "the" counts less.
    # So does a plural, which may only generalise.
    weights = [
        0.15 if ARTICLES[article] == "the" else 0.6 if plural else 1 for article, plural in wordings
    ]
    article, plural = np.array(wordings, np.uint8)[np.argmax(np.array(uses).T * weights, axis=1)].T
    return Events(
        *split_keys(keys[starts]),
        count=total(np.ones(len(keys))),
        by_person=total(keys >> 5 & 1),
        ongoing=total(keys >> 6 & 1),
        plural=plural,
        article=article,
    )


def scored_rows(file: CorpusFile) -> Iterator[tuple[Term, int, Term, float]]:
    """The rows of a published `word-n link word-v score` file, with the governor first.

    The file lists each tuple's inverse too, so those rows are left out, as are adjectives.
    """
    kinds = {"n": Kind.NOUN, "v": Kind.VERB}
    with file.open() as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                left, link, right, score = line.split()
                weight = float(score)
            except ValueError as error:
                message = f"{file.path}, line {number} is not `word-n link word-v score`."
                raise CorpusError(message) from error
            if link.endswith("-1") or not (left[-1] in kinds and right[-1] in kinds and weight > 0):
                continue
            first, second = (Term(fold(w[:-2].lower()), kinds[w[-1]]) for w in (left, right))
            # Published tuples read "book obj read", but "cup on table".
            if second.kind is Kind.VERB and first.kind is Kind.NOUN:
                first, second = second, first
            yield first, LINK.get(link, LINK["verb"]), second, weight


def with_scored_rows(mined: Tuples, file: CorpusFile, vocabulary: Mapping[Term, int]) -> Tuples:
    """`mined`, with the scores of a published file added."""
    rows = np.fromiter(
        (
            (vocabulary[first], link, vocabulary[second], score)
            for first, link, second, score in scored_rows(file)
            if first in vocabulary and second in vocabulary
        ),
        [("first", "u2"), ("link", "u1"), ("second", "u2"), ("score", "f4")],
    )
    own = make_keys(mined.first, mined.link, mined.second, 0)
    added = make_keys(rows["first"], rows["link"], rows["second"], 0)
    keys, row_of = np.unique(np.concatenate([own, added]), return_inverse=True)
    count, forms = (
        np.bincount(row_of[: len(own)], column, len(keys)).astype(np.uint32)
        for column in (mined.count, mined.forms)
    )
    score = np.bincount(row_of, np.concatenate([mined.score, rows["score"]]), len(keys))
    return Tuples(*split_keys(keys), count, forms, score.astype(np.float32))

"""Sparse tables over a vocabulary of terms: what mining produces and knowledge reads."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from lookwise.core.arrays import Floats, Indices

MOST_TERMS = 2**16 - 1
NO_TERM = MOST_TERMS
"""Stands for the object of an action that has none."""

_SLICE = 2**22


def lmi(counts: Floats, expected: Floats) -> Floats:
    """Local mutual information: f · log(f / expected f), and 0 where that is negative."""
    return counts * np.log(np.maximum(counts / np.maximum(expected, 1e-30), 1))


def _greatest(values: np.ndarray, most: int) -> np.ndarray:
    return values > np.partition(values, -most - 1)[-most - 1]


def _spans(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """Every position in the ranges, and which range each came from."""
    lengths = stops - starts
    owner = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(lengths.sum()) + (starts - np.cumsum(lengths) + lengths)[owner], owner


def _scatter(
    rows: Indices, found: Indices, values: np.ndarray, height: int, columns: Indices
) -> Floats:
    """Sum `values` into a (height, columns) block, leaving out the columns not asked for."""
    distinct, inverse = np.unique(columns, return_inverse=True)
    slot = np.full(MOST_TERMS + 1, -1, np.int32)
    slot[distinct] = np.arange(len(distinct))
    slots = slot[found]
    wanted = np.flatnonzero(slots >= 0)
    block = np.zeros((height, len(distinct)), np.float32)
    np.add.at(
        block.ravel(),
        rows[wanted] * len(distinct) + slots[wanted],
        values[wanted].astype(np.float32),
    )
    return block if np.array_equal(distinct, columns) else block[:, inverse]


@dataclass(frozen=True)
class PairCounts:
    """A symmetric table, of which the upper triangle is kept as compressed rows.

    `totals` are the row sums of the whole table, and stay so when rare pairs are dropped.
    """

    row_starts: Indices
    columns: Indices
    counts: Indices
    totals: Floats

    @classmethod
    def symmetric(cls, row_starts: Indices, columns: Indices, counts: Indices) -> "PairCounts":
        totals = np.zeros(len(row_starts) - 1)
        used = np.flatnonzero(np.diff(row_starts))
        if len(used):
            firsts = row_starts[used]
            diagonal = counts[firsts] * (columns[firsts] == used)
            totals[used] = np.add.reduceat(counts, firsts, dtype=np.int64) - diagonal
        for start in range(0, len(counts), _SLICE):
            part = slice(start, start + _SLICE)
            totals += np.bincount(columns[part], counts[part], len(totals))
        return cls(row_starts, columns, counts, totals)

    def entries(self) -> Iterator[tuple[Indices, Indices, Indices]]:
        """Rows, columns and counts of the upper triangle, in slices that keep memory small."""
        for start in range(0, max(len(self.counts), 1), _SLICE):
            part = slice(start, start + _SLICE)
            lengths = np.diff(self.row_starts.clip(start, start + _SLICE)).astype(np.intp)
            yield np.repeat(np.arange(len(lengths)), lengths), self.columns[part], self.counts[part]

    def block(self, rows: Indices, columns: Indices) -> Floats:
        same_term = rows[:, None] == columns[None, :]
        return self._upper(rows, columns) + np.where(same_term, 0, self._upper(columns, rows).T)

    def _upper(self, rows: Indices, columns: Indices) -> Floats:
        at, owner = _spans(self.row_starts[rows], self.row_starts[rows + 1])
        return _scatter(owner, self.columns[at], self.counts[at], len(rows), columns)

    def expected(self, rows: Indices, columns: Indices) -> Floats:
        """The counts that independent terms would have. The indices broadcast."""
        return self.totals[rows] * self.totals[columns] / max(self.totals.sum(), 1)

    def where(self, chosen: np.ndarray) -> "PairCounts":
        kept = np.flatnonzero(chosen)
        starts = np.searchsorted(kept, self.row_starts)
        return PairCounts(starts, self.columns[kept], self.counts[kept], self.totals)

    def commonest(self, most: int) -> "PairCounts":
        """At most `most` pairs: if they do not all fit, the rarest go."""
        return self if len(self.counts) <= most else self.where(_greatest(self.counts, most))

    def to_arrays(self) -> dict[str, np.ndarray]:
        # Steps between columns are small, so they deflate far better than the columns do.
        steps = np.diff(self.columns.astype(np.uint16), prepend=np.uint16(0))
        counts = self.counts.astype(np.min_scalar_type(int(self.counts.max(initial=0))))
        return {
            "row_starts": self.row_starts,
            "steps": steps,
            "counts": counts,
            "totals": self.totals,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "PairCounts":
        columns = np.cumsum(arrays["steps"], dtype=np.uint16)
        return cls(arrays["row_starts"], columns, arrays["counts"], arrays["totals"])


@dataclass(frozen=True)
class LinkedPairs:
    """Rows of `first link second`, sorted in that order. Subclasses add columns of figures."""

    first: Indices
    link: Indices
    second: Indices

    def __len__(self) -> int:
        return len(self.first)

    def where(self, chosen: np.ndarray) -> Self:
        return replace(self, **{name: column[chosen] for name, column in self.to_arrays().items()})

    def strongest(self, strength: np.ndarray, most: int) -> Self:
        """At most `most` rows: if they do not all fit, those of the greatest `strength`."""
        return self if len(self) <= most else self.where(_greatest(strength, most))

    def block(self, values: np.ndarray, firsts: Indices, seconds: Indices) -> Floats:
        """`values` of the rows, summed over their links, as (firsts, seconds)."""
        at, owner = _spans(self._starts[firsts], self._starts[firsts + 1])
        return _scatter(owner, self.second[at], values[at], len(firsts), seconds)

    def between(self, first: int, second: int) -> Indices:
        """The positions of one pair's rows."""
        start, stop = self._starts[first : first + 2]
        return start + np.flatnonzero(self.second[start:stop] == second)

    @cached_property
    def _starts(self) -> Indices:
        return np.append(0, np.cumsum(np.bincount(self.first, minlength=MOST_TERMS + 1)))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Tuples(LinkedPairs):
    """TypeDM: how often a tuple occurs, in how many surface forms, and the LMI of the latter."""

    count: Indices
    forms: Indices
    score: Floats


@dataclass(frozen=True)
class Events(LinkedPairs):
    """What is done to what: `ride obj horse`, `sit on bench`, `run obj NO_TERM`.

    Of `count` clauses, `by_person` name a person as the doer and `ongoing` have the -ing form.
    `plural` and `article` tell how the noun was most often written.
    """

    count: Indices
    by_person: Indices
    ongoing: Indices
    plural: Indices
    article: Indices


@dataclass(frozen=True)
class Edges(LinkedPairs):
    """ConceptNet. An edge between a verb and a noun has the verb first."""

    count: Indices

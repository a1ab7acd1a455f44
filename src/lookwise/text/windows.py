"""Count how often two terms stand within a window of each other."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from lookwise.core.arrays import Indices
from lookwise.core.tables import PairCounts
from lookwise.runtime.executors import core_count

_STRIPE_CELLS = 2**22
# Clearing and reading this many cells of a row costs about what sorting one occurrence does.
_CELLS_PER_OCCURRENCE = 100

Rows = tuple[Indices, Indices, Indices]
"""The number of entries in each row, and their columns and counts."""


def count_windows(ids: Indices, ends: Indices, terms: int, width: int) -> PairCounts:
    """Count the pairs at most `width` apart that no position in `ends` separates.

    `ids` holds a term's index for each word, the most frequent terms first, or -1 for a word that
    only takes up room. It may be memory-mapped. Rows of frequent terms are filled a stripe at a
    time, and pairs of two rare terms are sorted, so memory does not follow the corpus's length.
    """
    frequencies = _frequencies(ids, terms)
    is_frequent = frequencies * _CELLS_PER_OCCURRENCE >= terms - np.arange(terms) // 2
    rare = int(np.flatnonzero(is_frequent).max(initial=-1)) + 1
    with ThreadPoolExecutor(core_count()) as pool:
        last = pool.submit(
            _count_rare, ids, ends, terms, width, rare, int(frequencies[rare:].sum())
        )
        stripes = pool.map(
            lambda rows: _count_stripe(ids, ends, terms, width, *rows), _stripes(rare, terms)
        )
        lengths, columns, counts = map(np.concatenate, zip(*stripes, last.result(), strict=True))
    return PairCounts.symmetric(np.append(0, np.cumsum(lengths)), columns, counts)


def _stripes(rows: int, terms: int) -> Iterator[tuple[int, int]]:
    """The first terms do most of the work, so their stripes are the narrowest."""
    start, height = 0, 8
    while start < rows:
        stop = min(rows, start + min(height, max(_STRIPE_CELLS // terms, start // 4)))
        yield start, stop
        start, height = stop, height * 4


@njit(cache=True, nogil=True)
def _frequencies(ids: Indices, terms: int) -> Indices:
    frequencies = np.zeros(terms + 1, np.int64)
    for term in ids:
        frequencies[term + 1] += 1
    return frequencies[1:]


def _count_rare(
    ids: Indices, ends: Indices, terms: int, width: int, rare: int, occurrences: int
) -> Rows:
    keys = _rare_pairs(ids, ends, width, rare, occurrences)
    keys.sort()
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    distinct, counts = keys[starts], np.diff(starts, append=len(keys)).astype(np.uint32)
    columns = distinct.astype(np.uint16)
    # Each pair was met once, but a term beside itself counts from both of its places.
    counts <<= distinct >> 16 == columns
    row_starts = np.searchsorted(distinct, (np.arange(rare, terms + 1) << 16).astype(np.uint32))
    return np.diff(row_starts), columns, counts


@njit(cache=True, nogil=True)
def _rare_pairs(ids: Indices, ends: Indices, width: int, rare: int, occurrences: int) -> Indices:
    """Each pair of terms from `rare` on, as its lower term in 16 bits and then its higher."""
    keys = np.empty(occurrences * width + 1, np.uint32)
    filled = start = 0
    for end in ends:
        for position in range(start, end):
            term = ids[position]
            if term >= rare:
                for other in ids[position + 1 : min(end, position + width + 1)]:
                    keys[filled] = min(term, other) << 16 | max(term, other)
                    filled += other >= rare
        start = end
    return keys[:filled]


@njit(cache=True, nogil=True)
def _count_stripe(
    ids: Indices, ends: Indices, terms: int, width: int, first: int, stop: int
) -> Rows:
    # Cell k of a row counts term row + k - 1. Cell 0 takes what is below the diagonal.
    table = np.zeros((stop - first, terms - first + 1), np.uint32)
    start = 0
    for end in ends:
        for position in range(start, end):
            term = ids[position]
            if np.uint32(term - first) < np.uint32(stop - first):
                row = table[term - first]
                for other in ids[max(start, position - width) : min(end, position + width + 1)]:
                    row[np.uint32(max(other - term + 1, 0))] += 1
                row[1] -= 1  # The word itself.
        start = end

    table[:, 0] = 0
    lengths = np.array([np.count_nonzero(row) for row in table])
    columns = np.empty(lengths.sum() + 1, np.uint16)
    counts = np.empty(lengths.sum() + 1, np.uint32)
    filled = 0
    for index in range(stop - first):
        for cell in range(1, terms - first - index + 1):
            # Always write and sometimes advance: a branch here would be unpredictable.
            columns[filled] = first + index + cell - 1
            counts[filled] = table[index, cell]
            filled += table[index, cell] != 0
    return lengths, columns[:-1], counts[:-1]

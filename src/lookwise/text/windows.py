"""Count how often two terms stand within a window of each other."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from lookwise.core.arrays import Indices
from lookwise.core.tables import PairCounts
from lookwise.runtime.executors import core_count

_STRIPE_CELLS = 2**24


def count_windows(ids: Indices, ends: Indices, terms: int, width: int) -> PairCounts:
    """Count the pairs at most `width` apart that no position in `ends` separates.

    `ids` holds a term's index for each word, or -1 for a word that only takes up room. It may
    be memory-mapped: the table is filled a stripe of rows at a time, so the memory needed
    does not depend on the length of the corpus.
    """
    with ThreadPoolExecutor(core_count()) as pool:
        stripes = list(
            pool.map(lambda rows: _count_stripe(ids, ends, terms, width, *rows), _stripes(terms))
        )
    lengths, columns, counts = (np.concatenate(parts) for parts in zip(*stripes, strict=True))
    return PairCounts.symmetric(np.append(0, np.cumsum(lengths)), columns, counts)


def _stripes(terms: int) -> Iterator[tuple[int, int]]:
    """Frequent terms come first and do most of the work, so their stripes are the narrowest."""
    start, height = 0, 16
    while start < terms:
        stop = min(terms, start + min(height, _STRIPE_CELLS // (terms - start)))
        yield start, stop
        start, height = stop, height * 3


@njit(cache=True, nogil=True)
def _count_stripe(
    ids: Indices, ends: Indices, terms: int, width: int, first: int, stop: int
) -> tuple[Indices, Indices, Indices]:  # pragma: no cover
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

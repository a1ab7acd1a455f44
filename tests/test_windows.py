from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lookwise.core.tables import PairCounts, lmi
from lookwise.text.windows import count_windows

# Enough terms for a word that occurs once or twice to count as rare.
TERMS = 400
paragraphs = st.lists(
    st.lists(
        st.integers(-1, 4) | st.integers(TERMS - 9, TERMS - 1) | st.integers(-1, TERMS - 1),
        max_size=40,
    ),
    min_size=1,
    max_size=6,
)


def counted(text, width):
    ids = np.array([term for paragraph in text for term in paragraph], np.int32)
    return count_windows(ids, np.cumsum([len(paragraph) for paragraph in text]), TERMS, width)


def naive(text, width):
    table = np.zeros((TERMS, TERMS))
    for paragraph in text:
        for i, first in enumerate(paragraph):
            for j, second in enumerate(paragraph):
                if 0 < abs(i - j) <= width and min(first, second) >= 0:
                    table[first, second] += 1
    return table


@given(paragraphs, st.sampled_from([1, 2, 20]))
def test_counts_equal_a_naive_count(text, width):
    table, everything = counted(text, width), np.arange(TERMS)
    assert np.array_equal(table.block(everything, everything), naive(text, width))
    assert np.array_equal(table.totals, naive(text, width).sum(axis=1))


@given(paragraphs, st.lists(st.integers(0, TERMS - 1), max_size=8), st.integers(0, 8))
def test_any_block_survives_a_round_trip(text, terms, cut):
    rows, columns = np.array(terms[:cut], int), np.array(terms[cut:], int)
    table = PairCounts.from_arrays(counted(text, 3).to_arrays())
    assert np.array_equal(table.block(rows, columns), naive(text, 3)[np.ix_(rows, columns)])


def test_dropping_rare_pairs_keeps_the_totals_and_the_common_pairs():
    whole = counted([[0, 1]] * 5 + [list(pair) for pair in pairwise(range(2, 12))], 2)
    trimmed = whole.commonest(3)
    assert trimmed.block(np.array([1, 2]), np.array([0, 3])).tolist() == [[5, 0], [0, 0]]
    assert np.array_equal(trimmed.totals, whole.totals)


def test_lmi_is_the_count_times_the_log_ratio_and_never_negative():
    assert np.allclose(lmi(np.array([8.0, 1, 0]), np.array([2.0, 2, 2])), [8 * np.log(4), 0, 0])

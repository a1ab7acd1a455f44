"""Fit R-LDA: one topic draws both words of a pair, each from its own distribution over words."""

from typing import Literal

import numpy as np
from numba import njit

from lookwise.core.arrays import Floats, Indices
from lookwise.knowledge.topics import TOPIC_PRIOR, WORD_PRIOR, TopicModel

Estimator = Literal["em", "gibbs"]
SWEEPS = {"em": 60, "gibbs": 200}

_GROUP = 8


def fit_topics(
    firsts: Indices,
    seconds: Indices,
    counts: Indices,
    topics: int = 100,
    estimator: Estimator = "em",
    sweeps: int | None = None,
    seed: int = 0,
) -> TopicModel:
    """Fit distinct pairs of terms and their counts. The same seed gives the same model."""
    first_terms, rows = _compact(firsts)
    second_terms, columns = _compact(seconds)
    first = np.zeros((len(first_terms), topics), np.float32)
    second = np.zeros((len(second_terms), topics), np.float32)
    sweeps = SWEEPS[estimator] if sweeps is None else sweeps
    random = np.random.default_rng(seed)
    if estimator == "gibbs":
        first, second = first.astype(np.int32), second.astype(np.int32)
        assigned = random.integers(topics, size=int(counts.sum()), dtype=np.uint16)
        _gibbs(rows, columns, counts.astype(np.int64), assigned, first, second, sweeps, seed)
    else:
        weights = counts.astype(np.float32)
        for table, words in ((first, rows), (second, columns)):
            # Sharply uneven starting counts break the symmetry between topics in few sweeps.
            table += random.random(table.shape, np.float32) ** 4
            table *= (np.bincount(words, weights) / table.sum(axis=1))[:, None]
        for _ in range(sweeps):
            first, second = _em_sweep(rows, columns, weights, first, second)
    return TopicModel(
        first_terms, second_terms, first.astype(np.float32), second.astype(np.float32)
    )


def _compact(terms: Indices) -> tuple[Indices, Indices]:
    used = np.bincount(terms) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1).astype(np.uint32)[terms]


@njit(cache=True, fastmath=True, inline="always")
def _topic_factor(size: float, first_words: int, second_words: int) -> float:
    """The part of a topic's weight that depends on neither word."""
    return (size + TOPIC_PRIOR) / (
        (size + first_words * WORD_PRIOR) * (size + second_words * WORD_PRIOR)
    )


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _em_sweep(
    rows: Indices, columns: Indices, counts: Floats, first: Floats, second: Floats
) -> tuple[Floats, Floats]:
    """Share each pair's count among the topics, as the Gibbs conditional would on average."""
    topics = first.shape[1]
    prior = np.float32(WORD_PRIOR)
    sizes = first.sum(axis=0)
    factor = np.array([_topic_factor(n, len(first), len(second)) for n in sizes], np.float32)
    new_first, new_second = np.zeros_like(first), np.zeros_like(second)
    weights = np.empty(topics, np.float32)
    for pair in range(len(counts)):
        row, column = rows[pair], columns[pair]
        total = np.float32(0)
        for k in range(topics):
            weights[k] = factor[k] * (first[row, k] + prior) * (second[column, k] + prior)
            total += weights[k]
        share = counts[pair] / total
        for k in range(topics):
            new_first[row, k] += weights[k] * share
        for k in range(topics):
            new_second[column, k] += weights[k] * share
    return new_first, new_second


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _gibbs(
    rows: Indices,
    columns: Indices,
    counts: Indices,
    assigned: Indices,
    first: Indices,
    second: Indices,
    sweeps: int,
    seed: int,
) -> None:
    """Exact collapsed Gibbs sampling; `first` and `second` end as the last sweep's counts.

    The tokens of one pair are visited together. Between them only two topics' weights change, so
    the weights are computed once for the pair and kept in groups that a draw can skip through.
    """
    topics = first.shape[1]
    first_words, second_words = len(first), len(second)
    token = 0
    for pair in range(len(counts)):
        for _ in range(counts[pair]):
            first[rows[pair], assigned[token]] += 1
            second[columns[pair], assigned[token]] += 1
            token += 1
    sizes = first.sum(axis=0)
    factor = np.array([_topic_factor(n, first_words, second_words) for n in sizes])
    groups = -(-topics // _GROUP)
    weights, group_sums = np.zeros(groups * _GROUP), np.zeros(groups)
    state = np.uint64(seed) * np.uint64(2) + np.uint64(1)

    for _ in range(sweeps):
        token = 0
        for pair in range(len(counts)):
            row, column = first[rows[pair]], second[columns[pair]]
            for k in range(topics):
                weights[k] = factor[k] * (row[k] + WORD_PRIOR) * (column[k] + WORD_PRIOR)
            total = 0.0
            for group in range(groups):
                part = 0.0
                for k in range(_GROUP):
                    part += weights[group * _GROUP + k]
                group_sums[group] = part
                total += part

            for at in range(token, token + counts[pair]):
                old = assigned[at]
                factor_without = _topic_factor(sizes[old] - 1, first_words, second_words)
                own = factor_without * (row[old] - 1 + WORD_PRIOR) * (column[old] - 1 + WORD_PRIOR)
                others = total - weights[old]
                # Knuth's MMIX generator; its top 53 bits are the uniform number.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                draw = np.int64(state >> np.uint64(11)) * 2.0**-53 * (own + others) - own
                if draw < 0:
                    continue

                group_sums[old // _GROUP] -= weights[old]
                weights[old] = 0.0
                group, passed, running = 0, 0.0, 0.0
                for g in range(groups - 1):
                    running += group_sums[g]
                    group += running <= draw
                    passed += group_sums[g] * (running <= draw)
                new, running = group * _GROUP, passed
                for k in range(_GROUP - 1):
                    running += weights[group * _GROUP + k]
                    new += running <= draw
                new = min(new, topics - 1)

                assigned[at] = new
                row[old] -= 1
                column[old] -= 1
                sizes[old] -= 1
                factor[old], weights[old] = factor_without, own
                group_sums[old // _GROUP] += own
                row[new] += 1
                column[new] += 1
                sizes[new] += 1
                factor[new] = _topic_factor(sizes[new], first_words, second_words)
                grown = factor[new] * (row[new] + WORD_PRIOR) * (column[new] + WORD_PRIOR)
                group_sums[new // _GROUP] += grown - weights[new]
                total = others + own + grown - weights[new]
                weights[new] = grown
            token += counts[pair]

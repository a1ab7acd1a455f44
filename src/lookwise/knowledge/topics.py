"""A fitted R-LDA model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookwise.core.arrays import Floats, Indices, best_first, normalized
from lookwise.core.tables import MOST_TERMS

TOPIC_PRIOR = 0.5
WORD_PRIOR = 0.02
_STEPS_PER_DOUBLING = 6


@dataclass(frozen=True)
class TopicModel:
    """`first` and `second` are counts (terms, topics) of the pair's two places."""

    first_terms: Indices
    second_terms: Indices
    first: Floats
    second: Floats

    @cached_property
    def topic_shares(self) -> Floats:
        return normalized(self.first.sum(axis=0) + TOPIC_PRIOR)

    def joint(self, firsts: Indices, seconds: Indices) -> Floats:
        """P(first, second), as (firsts, seconds). A term it never saw has only the prior."""
        left = _given_topic(self.first, self.first_terms, firsts)
        return left * self.topic_shares @ _given_topic(self.second, self.second_terms, seconds).T

    def topic_weights(self, first: int, second: int) -> Floats:
        """P(topic, first, second) for each topic."""
        left = _given_topic(self.first, self.first_terms, np.array([first]))
        right = _given_topic(self.second, self.second_terms, np.array([second]))
        return (left * right * self.topic_shares)[0]

    def words(self, topic: int, most: int) -> list[list[tuple[int, float]]]:
        """A topic's likeliest terms and their probabilities, for each place of the pair."""
        sides = []
        for counts, terms in ((self.first, self.first_terms), (self.second, self.second_terms)):
            shares = normalized(counts[:, topic] + WORD_PRIOR)
            sides.append([(int(terms[at]), float(shares[at])) for at in best_first(shares, most)])
        return sides

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Counts are kept to within 6% on a log scale, in a byte each."""

        def coded(counts: Floats) -> np.ndarray:
            return np.rint(np.log2(1 + counts / (4 * WORD_PRIOR)) * _STEPS_PER_DOUBLING).astype(
                np.uint8
            )

        return {
            "first_terms": self.first_terms.astype(np.uint16),
            "second_terms": self.second_terms.astype(np.uint16),
            "first": coded(self.first),
            "second": coded(self.second),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "TopicModel":
        count_of = (
            (2 ** (np.arange(256, dtype=np.float32) / _STEPS_PER_DOUBLING) - 1) * 4 * WORD_PRIOR
        )
        first, second = count_of[arrays["first"]], count_of[arrays["second"]]
        return cls(arrays["first_terms"], arrays["second_terms"], first, second)


def _given_topic(counts: Floats, terms: Indices, wanted: Indices) -> Floats:
    row_of = np.full(MOST_TERMS + 1, -1)
    row_of[terms] = np.arange(len(terms))
    rows = row_of[wanted]
    found = counts[rows] * (rows >= 0)[:, None]
    return (found + WORD_PRIOR) / (counts.sum(axis=0) + len(terms) * WORD_PRIOR)

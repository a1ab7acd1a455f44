from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln

from lookwise.knowledge.topic_fitting import fit_topics
from lookwise.knowledge.topics import TOPIC_PRIOR, WORD_PRIOR, TopicModel


def planted(topics=4, words=10, size=20_000):
    """Topic k pairs its own block of first words with its own block of second words."""
    random = np.random.default_rng(1)
    topic = random.integers(topics, size=size)
    pairs = topic[:, None] * words + random.integers(words, size=(size, 2))
    distinct, counts = np.unique(pairs, axis=0, return_counts=True)
    return distinct[:, 0], distinct[:, 1], counts


@pytest.mark.parametrize("estimator", ["em", "gibbs"])
def test_planted_topics_are_recovered(estimator):
    model = fit_topics(*planted(), topics=12, estimator=estimator)
    joint = model.joint(np.arange(40), np.arange(40))
    truth = np.kron(np.eye(4), np.ones((10, 10))) / 400
    assert joint.sum() == pytest.approx(1, abs=1e-4)
    assert np.abs(joint - truth).sum() < 0.12
    for topic in np.flatnonzero(model.topic_shares > 0.05):
        assert len({term // 10 for side in model.words(topic, 3) for term, _ in side}) == 1


@pytest.mark.parametrize("estimator", ["em", "gibbs"])
def test_a_seed_repeats_and_another_differs(estimator):
    first, again, other = (
        fit_topics(*planted(), 12, estimator, 5, seed).first for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("topics", [2, 9])
def test_gibbs_samples_the_exact_posterior(topics):
    tokens = [(0, 0), (0, 0), (0, 1), (1, 1)]

    def shape(first):
        return tuple(sorted(map(tuple, first.T.astype(int).tolist())))

    exact = Counter()
    for assigned in product(range(topics), repeat=len(tokens)):
        counts = np.zeros((2, 2, topics))
        for (first, second), topic in zip(tokens, assigned, strict=True):
            counts[0, first, topic] += 1
            counts[1, second, topic] += 1
        sizes = counts[0].sum(axis=0)
        words = gammaln(counts + WORD_PRIOR).sum() - 2 * gammaln(sizes + 2 * WORD_PRIOR).sum()
        exact[shape(counts[0])] += np.exp(words + gammaln(sizes + TOPIC_PRIOR).sum())
    data = np.array([0, 0, 1]), np.array([0, 1, 1]), np.array([2, 1, 1])
    sampled = Counter(
        shape(fit_topics(*data, topics, "gibbs", 300, seed).first) for seed in range(3000)
    )
    for key, weight in exact.items():
        assert sampled[key] / 3000 == pytest.approx(weight / exact.total(), abs=0.03)


def test_a_stored_model_is_close_to_the_fitted_one():
    model, words = fit_topics(*planted(), topics=6), np.arange(40)
    stored = TopicModel.from_arrays(model.to_arrays())
    assert np.abs(stored.joint(words, words) - model.joint(words, words)).sum() < 0.06

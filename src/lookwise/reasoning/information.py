"""What an answer is expected to tell, and what it told."""

import numpy as np

from lookwise.core.arrays import Floats, normalized


def entropy_bits(distributions: Floats) -> Floats:
    """Along the last axis."""
    logs = np.log2(distributions, out=np.zeros_like(distributions), where=distributions > 0)
    return -np.einsum("...a,...a->...", distributions, logs)


def divergence_bits(after: Floats, before: Floats) -> float:
    after, before = (normalized(np.maximum(belief, 1e-300)) for belief in (after, before))
    return round(max(float((after * np.log2(after / before)).sum()), 0.0), 3)


class Questions:
    """Questions whose answers depend on the hypothesis only through a hidden state.

    `states` is P(state | hypothesis) as (hypotheses, questions, states), and `channel` is
    P(answer | state) as (states, answers): Yu et al.'s eq. 9.
    """

    def __init__(self, states: Floats, channel: Floats) -> None:
        self.states = np.ascontiguousarray(states, np.float32)
        self._channel = channel.astype(np.float32)
        self._noise = np.array([entropy_bits(rows @ self._channel) for rows in self.states])

    def gains(self, belief: Floats) -> Floats:
        """Each answer's mutual information with the hypothesis, in bits (eq. 5).

        It is H(answer) - H(answer | hypothesis), whose second table never changes.
        """
        belief = belief.astype(np.float32)
        answers = np.einsum("h,hqs->qs", belief, self.states) @ self._channel
        return np.maximum(entropy_bits(answers) - np.einsum("h,hq->q", belief, self._noise), 0)

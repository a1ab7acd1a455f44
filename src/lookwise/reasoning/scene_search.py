"""Yu et al.'s active scene recogniser: which object to look for next, where, and when to stop."""

from dataclasses import dataclass

import numpy as np

from lookwise.core.answers import (
    SCORE_EDGES,
    Answer,
    SensorModel,
    Sighting,
    chance_of_yes,
    score_bins,
    strength,
)
from lookwise.core.arrays import Floats, softmax
from lookwise.core.boxes import WHOLE_PHOTO, Box
from lookwise.core.heights import BANDS, band_of, height_of
from lookwise.core.looks import OBJECT, Look
from lookwise.reasoning.context import answer_weights
from lookwise.reasoning.information import Questions

# A band is searched unless the object is this much less often there than in its usual one.
_RARE_BAND = 0.2


@dataclass(frozen=True)
class Stopping:
    """The dialogue ends when any of the three rules says so."""

    most_questions: int = 20
    least_gain: float = 0.005
    confidence: float = 0.95


class World:
    """What is known before any question. An object is absent, or present in one of the bands.

    `presence` is (scenes, objects), `positions` is (scenes, objects, bands), and `together` says
    how far each two objects repeat each other.
    """

    def __init__(
        self, presence: Floats, positions: Floats, together: Floats, sensor: SensorModel
    ) -> None:
        self.base_rate, self.together = presence.mean(axis=0), together
        self._channel = _channel(sensor)
        self._yes = np.repeat(chance_of_yes(sensor.slip), [1, BANDS])
        states = np.concatenate([1 - presence[..., None], presence[..., None] * positions], axis=-1)
        self.questions = Questions(states, self._channel.reshape(1 + BANDS, -1))
        self.regions = [_band(shares) for shares in states[..., 1:].sum(axis=0)]

    def evidence(self, thing: int, answer: Sighting | bool) -> tuple[Floats, float]:
        """log P(answer | scene) up to a constant (eq. 9), and how surely the object is there."""
        if isinstance(answer, bool):
            emission = self._yes if answer else 1 - self._yes
        elif answer.box:
            emission = self._channel[:, score_bins(answer.score), band_of(height_of(answer.box))]
        else:
            emission = self._channel[:, score_bins(answer.score)].sum(axis=1)
        joint = self.questions.states[:, thing] * emission
        return np.log(joint.sum(axis=1)), float(joint[:, 1:].sum() / joint.sum())


def _channel(sensor: SensorModel) -> Floats:
    """P(score's bin, box's band | state), as (states, bins, bands).

    A score that an absent object gets as often is a false alarm, whose box may be anywhere.
    """
    absent, present = np.array(sensor.absent), np.array(sensor.present)
    real = np.maximum(1 - absent / present, 0)[:, None] * 0.9
    placed = present[:, None] * (real * np.eye(BANDS)[:, None] + (1 - real) / BANDS)
    anywhere = np.broadcast_to(absent[:, None] / BANDS, (1, len(SCORE_EDGES) + 1, BANDS))
    return np.concatenate([anywhere, placed])


def _band(shares: Floats) -> Box:
    usual = np.flatnonzero(shares >= _RARE_BAND * shares.max()).tolist()
    return 0.0, usual[0] / BANDS, 1.0, (usual[-1] + 1) / BANDS


class SceneSearch:
    """A stepper. Its belief depends on the set of answers, and not on their order."""

    def __init__(
        self, world: World, log_prior: Floats, costs: Floats, stopping: Stopping, where: bool = True
    ) -> None:
        self._world, self._log_prior, self._costs = world, log_prior, costs
        self._stopping, self._where = stopping, where
        self.answers: dict[int, Answer] = {}
        self._log_likelihoods = np.zeros((len(costs), len(log_prior)))
        self._there, self._is_told = np.zeros(len(costs)), np.zeros(len(costs), bool)
        self._update()

    def next_look(self) -> Look | None:
        stopping = self._stopping
        if len(self.answers) >= stopping.most_questions or self.belief.max() > stopping.confidence:
            return None
        worth = np.where(self.gains >= stopping.least_gain, self.gains / self._costs, -1)
        worth[list(self.answers)] = -1
        best = int(worth.argmax())
        region = self._world.regions[best] if self._where else WHOLE_PHOTO
        return Look(OBJECT, region, best) if worth[best] >= 0 else None

    def take(self, look: Look, answers: Answer) -> None:
        """An object that is answered for again, as in another frame, keeps its strongest answer."""
        thing = look.about
        assert thing is not None
        answer = self.answers[thing] = max(answers, self.answers.get(thing), key=strength)
        if answer is not None:
            self._log_likelihoods[thing], self._there[thing] = self._world.evidence(thing, answer)
            self._is_told[thing] = True
            self._update()

    def _update(self) -> None:
        world, told = self._world, np.flatnonzero(self._is_told)
        together = world.together[told]
        weights = answer_weights(self._there[told], world.base_rate[told], together[:, told])
        self.belief = softmax(self._log_prior + weights @ self._log_likelihoods[told])
        self.gains = world.questions.gains(self.belief) / (1 + self._there[told] @ together)

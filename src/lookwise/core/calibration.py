"""The few fitted numbers that turn the models' raw scores into probabilities."""

from dataclasses import dataclass
from typing import NamedTuple, get_type_hints

from lookwise.core.answers import SensorModel
from lookwise.core.arrays import Floats, log_sum_exp, sigmoid


class Alternatives(NamedTuple):
    """For labels of which at most one is right."""

    sharpness: float
    slope: float
    offset: float

    def coverage(self, scores: Floats) -> float:
        """The probability that the right label is in the list, from a `Glance`'s scores."""
        return float(sigmoid(self.slope * log_sum_exp(scores) + self.offset))


class SceneWeights(NamedTuple):
    """What language's places for the objects in view count for, with each kind of list."""

    listed: float
    default: float


class EnergyWeights(NamedTuple):
    """Le et al.'s four energies (eq. 2 to 5), and the image's score for the phrase."""

    object_in_image: float
    object_in_scene: float
    verb_with_object: float
    verb_in_scene: float
    phrase_in_image: float


class SalienceWeights(NamedTuple):
    """What makes an action worth saying, in units of the phrase's score.

    The last four apply only to the default verbs.
    """

    attested: float
    adjacent: float
    common_verb: float
    support: float
    common_object: float
    posture: float
    no_object: float


class Platt(NamedTuple):
    slope: float
    offset: float

    def probability(self, score: float) -> float:
        return float(sigmoid(self.slope * score + self.offset))


class ClueWeights(NamedTuple):
    """What each clue to a box adds to its log-odds."""

    below_best_of_label: float
    repeats_surer_box: float
    company: float
    whole_image: float
    scene: float
    crop: float


class BoxWeights(NamedTuple):
    logit: float
    margin: float
    is_person: float
    offset: float


class PersonWeights(NamedTuple):
    contrast: float
    place_over_thing: float
    offset: float


@dataclass(frozen=True)
class Calibration:
    """Actions come from a user's closed list, from a user's verbs, or from the default verbs."""

    scenes: Alternatives
    scene_evidence: SceneWeights
    listed_actions: Alternatives
    paired_actions: Alternatives
    default_actions: Alternatives
    paired_energies: EnergyWeights
    default_energies: EnergyWeights
    paired_salience: SalienceWeights
    default_salience: SalienceWeights
    posing: Platt
    boxes: BoxWeights
    box_clues: ClueWeights
    rescoring: ClueWeights
    person: PersonWeights
    sensor: SensorModel

    @classmethod
    def from_dict(cls, groups: dict[str, dict[str, float]]) -> "Calibration":
        return cls(**{name: kind(**groups[name]) for name, kind in get_type_hints(cls).items()})

    def to_dict(self) -> dict[str, dict[str, float]]:
        return {
            name: {field: getattr(group, field) for field in get_type_hints(type(group))}
            for name, group in vars(self).items()
        }

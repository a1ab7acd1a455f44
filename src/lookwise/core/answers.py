"""What a sensor says when asked about one object, and how far its scores can be believed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lookwise.core.arrays import Floats, normalized
from lookwise.core.boxes import WHOLE_PHOTO, Box
from lookwise.core.errors import SensorError, UsageError
from lookwise.core.heights import height_of

SCORE_EDGES = (0.03, 0.1, 0.25, 0.5, 0.75)
"""Where one bin of a sensor's scores ends and the next begins."""

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(["yes", "y"], True),
    **dict.fromkeys(["no", "n"], False),
    **dict.fromkeys(["can't tell", "cant tell", "cannot tell", "don't know", "?"], None),
}


class Sighting(NamedTuple):
    """A detector's score from 0 to 1 and, if it has one, its box in fractions of the view."""

    score: float
    box: Box | None = None

    def lies_in(self, region: Box) -> bool:
        return self.box is None or region[1] <= height_of(self.box) <= region[3]


Answer = Sighting | bool | None
"""None is "can't tell"."""


def read_answer(given: Any, label: str, region: Box = WHOLE_PHOTO) -> Answer:
    """Yes, no, "can't tell", a score, a (score, box), or a list of those pairs.

    Of a list, the best counts. A box whose centre is above or below `region` does not.
    """
    if given is None or isinstance(given, bool | np.bool_):
        return given if given is None else bool(given)
    try:
        if isinstance(given, str):
            return _WORDS[given.strip().lower().replace("’", "'")]
        is_one = not isinstance(given, Sequence) or (len(given) == 2 and _is_number(given[0]))
        sightings = [_sighting(each) for each in ([given] if is_one else given)]
    except (KeyError, TypeError, ValueError) as error:
        raise SensorError(
            f'The answer about {label} is {given!r}. An answer is yes, no, "can\'t tell", '
            "a score from 0 to 1, or (score, box) with the box in fractions of the view."
        ) from error
    inside = [sighting for sighting in sightings if sighting.lies_in(region)]
    return max(inside, key=strength, default=Sighting(0.0))


def strength(answer: Answer) -> tuple[float, tuple[float, ...]]:
    """A total order in which the answer that most says "it is there" comes last."""
    if isinstance(answer, Sighting):
        return answer.score, answer.box or ()
    return (-2.0 if answer is None else 2.0 if answer else -1.0), ()


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or getattr(value, "ndim", None) == 0


def _sighting(given: Any) -> Sighting:
    score, box = (given, None) if _is_number(given) else given
    corners = () if box is None else tuple(map(float, box))
    # Detectors' boxes often reach a little past the edge.
    is_box = box is None or (len(corners) == 4 and all(-0.5 <= x <= 1.5 for x in corners))
    if not (_is_number(score) and 0 <= float(score) <= 1 and is_box):
        raise ValueError(given)
    return Sighting(float(score), corners or None)  # type: ignore[arg-type]


@dataclass(frozen=True)
class SensorModel:
    """P(score | the object is absent) and P(score | it is present), over the bins of scores.

    `slip` is how often a plain answer misses an object that is there.
    """

    absent: Sequence[float]
    present: Sequence[float]
    slip: float = 0.01

    def __post_init__(self) -> None:
        if not 0 < self.slip < 0.5:
            raise UsageError(f"`slip` is above 0 and below 0.5, not {self.slip!r}.")
        for name in ("absent", "present"):
            shares = np.array(getattr(self, name), float)
            if shares.shape != (len(SCORE_EDGES) + 1,) or not (shares > 0).all():
                raise UsageError(f"`{name}` takes {len(SCORE_EDGES) + 1} shares above 0.")
            object.__setattr__(self, name, tuple(normalized(shares).tolist()))

    @classmethod
    def yes_or_no(cls, slip: float = 0.01) -> "SensorModel":
        """For a person, or any sensor that gives no scores in between."""
        between = [1e-9] * (len(SCORE_EDGES) - 1)
        absent, present = ([1 - yes, *between, yes] for yes in chance_of_yes(slip))
        return cls(absent, present, slip)

    @classmethod
    def fit(
        cls, scores: Iterable[float], present: Iterable[bool], prior: float = 1.0
    ) -> "SensorModel":
        """Histograms of a sensor's scores on labelled images, with a Dirichlet prior."""
        values, truth = np.array(list(scores), float), np.array(list(present), bool)
        if values.shape != truth.shape or not ((values >= 0) & (values <= 1)).all():
            raise UsageError("Give a score from 0 to 1 for each of `present`.")
        return cls(*(np.array(score_counts(values, truth)) + prior).tolist())


def score_counts(scores: Floats, present: np.ndarray) -> list[list[int]]:
    """How many scores fall in each bin when the object is absent, and when it is present."""
    bins, size = score_bins(scores), len(SCORE_EDGES) + 1
    return [np.bincount(bins[present == side], minlength=size).tolist() for side in (False, True)]


def chance_of_yes(slip: float) -> tuple[float, float]:
    """If the object is absent, and if it is there: to miss one is easier than to invent it."""
    return slip / 20, 1 - slip


def score_bins(scores: Floats | float) -> Any:
    return np.searchsorted(SCORE_EDGES, scores, side="right")

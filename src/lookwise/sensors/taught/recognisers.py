"""One taught class: a linear model on one method's features, scaled to a probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, sigmoid
from lookwise.core.boxes import WHOLE_PHOTO, Box
from lookwise.core.calibration import Platt
from lookwise.sensors.taught.parts import Shape
from lookwise.sensors.taught.views import View, best_windows


@dataclass(frozen=True)
class Recogniser:
    """`quality` is its AP on held-out images, and `loss` its log loss there, to settle ties.

    `seconds` is what it takes by itself on one core, once its method's features are ready.
    """

    label: str
    method: str
    weights: Floats
    platt: Platt
    quality: float
    loss: float
    shape: Shape = (0, 0)
    seconds: float = 0.0
    answers: Sequence[Sequence[int]] = ()
    """How many held-out photos without the object, and with it, got a score in each bin."""

    def probability(self, features: Floats) -> float:
        return self.platt.probability(float(features @ self.weights))

    def detect(self, view: View, region: Box = WHOLE_PHOTO) -> tuple[Floats, Floats]:
        """The best boxes whose centres lie in `region`, and their probabilities."""
        windows = view.windows(self.method, self.shape)
        boxes, scores = windows.boxes, windows.scores(self.weights)
        if region != WHOLE_PHOTO:
            x, y = ((boxes[:, axis] + boxes[:, axis + 2]) / 2 for axis in (0, 1))
            is_inside = (x >= region[0]) & (x <= region[2]) & (y >= region[1]) & (y <= region[3])
            scores = np.where(is_inside, scores, -np.inf)
        kept = best_windows(boxes, scores)
        kept = kept[np.isfinite(scores[kept])]
        return boxes[kept], sigmoid(self.platt.slope * scores[kept] + self.platt.offset)

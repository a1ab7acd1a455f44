"""The open-vocabulary detector's proposals of where hands are."""

from functools import cache

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats
from lookwise.core.boxes import area, overlap, suppress
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.prompt_store import PromptStore
from lookwise.sensors.prompts import HAND, PERSON

_HAND_LOGIT, _PERSON_LOGIT = -3.2, -2.5
_MOST_HANDS, _SMALLEST = 4, 0.001


@cache
def _detector() -> tuple[OwlVit, Floats]:
    model = OwlVit()
    return model, PromptStore(model).vectors([HAND, *PERSON])


def hand_boxes(pixels: np.ndarray) -> Floats | None:
    """None if it sees neither a hand nor a person, whose face would pass for a hand by colour."""
    model, queries = _detector()
    (found,) = model.propose([Image.fromarray(pixels)])
    logits = found.logits(queries)
    hands = np.flatnonzero(
        (logits[:, 0] > np.maximum(logits[:, 1:].max(axis=1), _HAND_LOGIT))
        & (area(found.boxes) > _SMALLEST)
    )
    if not len(hands) and logits[:, 1:].max() < _PERSON_LOGIT:
        return None
    boxes = found.boxes[hands]
    return boxes[suppress(logits[hands, 0], overlap(boxes, boxes) > 0.3)[:_MOST_HANDS]]

"""Who a photo is of, and which objects are within each person's reach."""

import numpy as np

from lookwise.core.arrays import Floats, best_first
from lookwise.core.boxes import Box, Size, area
from lookwise.reasoning.objects import Found, ObjectModel

MOST_PEOPLE = 4
_SMALLEST, _SMALLEST_BESIDE_LARGEST = 0.015, 0.35
# In the person's longer side: beyond this gap an object is as likely to be someone else's.
_REACH = 0.3

ANYWHERE, BESIDE, UNDER, OVER = range(4)
"""Where an action puts its object: a horse that is ridden is under the person."""


def prominent(people: Found, least_probability: float) -> Found:
    """The people that a photo is of, the largest first; not those who pass in the background."""
    people = people.where(people.probabilities >= least_probability)
    sizes = area(people.boxes)
    least = max(_SMALLEST, _SMALLEST_BESIDE_LARGEST * sizes.max(initial=0))
    largest = [at for at in best_first(sizes, MOST_PEOPLE) if sizes[at] >= least]
    return people.where(np.array(largest, np.intp))


def within_reach(model: ObjectModel, found: Found, person: Box | None, size: Size) -> Floats:
    """The detector's probability for each object, in a row for each place; NaN if not sought."""
    if person is None:
        return np.tile(model.presence(found), (4, 1))
    boxes, body = found.boxes * np.tile(size, 2), np.array(person) * np.tile(size, 2)
    gaps = np.maximum(np.maximum(boxes[:, :2] - body[2:], body[:2] - boxes[:, 2:]), 0)
    near = np.exp2(-((np.hypot(*gaps.T) / (_REACH * (body[2:] - body[:2]).max())) ** 2))
    in_line, waist = near * (gaps[:, 0] == 0), (body[1] + body[3]) / 2
    fits = (1.0, near, in_line * (boxes[:, 3] > waist), in_line * (boxes[:, 1] < waist))
    return np.array([model.presence(found, fit) for fit in fits])

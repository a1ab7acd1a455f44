"""The scene of a photo: what the image says, and where language puts the objects that it shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookwise.core.arrays import Floats, softmax
from lookwise.core.calibration import Alternatives
from lookwise.core.looks import Glance
from lookwise.reasoning.collection import fit_collection

# An image shows more objects than the one that the model likes best.
_OBJECT_SHARPNESS = 0.7
# The collection was labelled by the model itself, so the two largely repeat each other.
_WITH_COLLECTION = 0.5


@dataclass(frozen=True)
class SceneModel:
    """`holds` is log P(object | scene) and `heights` each object's usual one, for the defaults."""

    calibration: Alternatives
    object_weight: float
    holds: Floats
    heights: Floats
    collection: Floats | None = None
    """What each scene looks like in a user's own photos; see `fit_collection`."""

    def objects_seen(self, glance: Glance) -> Floats:
        return softmax(_OBJECT_SHARPNESS * glance.default_objects)

    def by_objects(self, glance: Glance) -> Floats:
        """How well each scene explains the objects that the same pass saw, so it costs no look."""
        return self.holds @ self.objects_seen(glance)

    def probabilities(
        self, glance: Glance, with_objects: bool = True, adapted: bool = True
    ) -> Floats:
        scores = self.calibration.sharpness * glance.scenes.astype(np.float64)
        if with_objects:
            scores += self.object_weight * self.by_objects(glance)
        if adapted and self.collection is not None:
            scores = _WITH_COLLECTION * (scores + self.collection @ glance.embedding)
        return glance.legible * self.calibration.coverage(glance.scenes) * softmax(scores)

    def adapted_to(self, glances: Sequence[Glance]) -> "SceneModel":
        embeddings = np.array([glance.embedding[:-1] for glance in glances])
        beliefs = np.array([self.probabilities(glance) for glance in glances])
        return replace(self, collection=fit_collection(embeddings, beliefs))

    def telling_object(self, first: int, second: int) -> int:
        """The object that is most often in one of two scenes and not in the other."""
        one, other = self.holds[first], self.holds[second]
        return int(np.argmax((np.exp(one) - np.exp(other)) * (one - other)))

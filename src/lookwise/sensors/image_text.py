"""The image-text sensor: one pass over a region answers about every scene, object and action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from lookwise.core.arrays import Floats, Indices, log_sum_exp, sigmoid
from lookwise.core.boxes import Box
from lookwise.core.calibration import PersonWeights
from lookwise.core.errors import SensorError
from lookwise.core.looks import Glance
from lookwise.media.photos import Photo
from lookwise.sensors.prompt_store import Prompt, PromptStore
from lookwise.sensors.prompts import CONTRASTS, NOTHING
from lookwise.sensors.siglip import Siglip

# An image whose channels vary by less than this, out of 255, shows nothing.
_FLAT = 2.0


@dataclass(frozen=True)
class Prompts:
    scenes: Sequence[Prompt]
    objects: Sequence[Prompt]
    action: Callable[[int], Prompt]
    action_count: int


class ImageTextSensor:
    def __init__(
        self,
        model: Siglip,
        store: PromptStore,
        asked: Prompts,
        defaults: Prompts,
        person: PersonWeights,
    ) -> None:
        """Scores of what is `asked` are given against those of the `defaults`."""
        self._model, self._store, self._person = model, store, person
        self._action_prompt = asked.action
        default_actions = [defaults.action(index) for index in range(defaults.action_count)]
        groups = [
            asked.scenes,
            asked.objects,
            defaults.scenes,
            defaults.objects,
            default_actions,
            NOTHING,
            CONTRASTS,
        ]
        self._vectors = model.logit_scale * store.vectors([p for group in groups for p in group])
        self._group_ends = np.cumsum([len(group) for group in groups])[:-1]
        self._action_rows = np.full(asked.action_count, -1, np.int32)
        self._action_vectors = np.empty((0, self._vectors.shape[1]), np.float32)

    def look(self, views: Sequence[tuple[Photo, Box]]) -> list[Glance]:
        images = [photo.crop(region) for photo, region in views]
        embeddings = self._model.embed_images(images)
        if not np.isfinite(embeddings).all():
            raise SensorError(
                f"{self._model.checkpoint.name} gave NaN. Try LOOKWISE_DTYPE=float32."
            )
        spreads = [np.asarray(image.resize((64, 64), 0)).std(axis=(0, 1)).max() for image in images]
        return [
            self.glance(row, spread < _FLAT)
            for row, spread in zip(embeddings, spreads, strict=True)
        ]

    def glance(self, embedding: Floats, is_flat: bool = False) -> Glance:
        scenes, objects, *defaults, nothing, (someone, nobody, posing, busy) = np.split(
            _dot(self._vectors, embedding), self._group_ends
        )
        scene_total, object_total, action_total = (
            log_sum_exp(logits) if len(logits) else 0 for logits in defaults
        )
        contrasts = (someone - nobody, scene_total - object_total, 1)
        something = np.logaddexp(scene_total, object_total) - nothing.max()
        return Glance(
            scenes=scenes - scene_total,
            default_scenes=defaults[0] - scene_total,
            objects=objects - object_total,
            phrases=partial(self._phrase_scores, embedding, float(action_total)),
            person=float(np.dot(self._person, np.array(contrasts))),
            posing=float(posing - busy),
            legible=0.0 if is_flat else float(sigmoid(2 * something)),
        )

    def _phrase_scores(self, embedding: Floats, total: float, actions: Indices) -> Floats:
        new = actions[self._action_rows[actions] < 0]
        if len(new):
            vectors = self._store.vectors([self._action_prompt(index) for index in new.tolist()])
            self._action_rows[new] = len(self._action_vectors) + np.arange(len(new))
            self._action_vectors = np.concatenate(
                [self._action_vectors, self._model.logit_scale * vectors]
            )
        return _dot(self._action_vectors, embedding)[self._action_rows[actions]] - total


def _dot(vectors: Floats, embedding: Floats) -> Floats:
    # Not `@`: BLAS would wake its own threads, which then spin on the cores that torch needs.
    return np.einsum("nd,d->n", vectors, embedding)

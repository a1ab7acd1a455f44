"""The image-text sensor: one pass over a region answers about every scene, object and action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats, Indices, log_sum_exp, sigmoid, softmax, unit_length
from lookwise.core.calibration import PersonWeights
from lookwise.core.errors import SensorError
from lookwise.core.looks import Glance, Look
from lookwise.media.photos import Photo
from lookwise.sensors.prompt_store import Prompt, PromptStore
from lookwise.sensors.prompts import CONTRASTS, NOTHING
from lookwise.sensors.siglip import Siglip

# An image whose channels vary by less than this, out of 255, shows nothing.
_FLAT = 2.0
# The best attested default actions are what other phrases are measured against.
_REFERENCE_ACTIONS = 500
_NEARNESS, _BORROWED, _VAGUENESS = 100, 0.8, 0.1


@dataclass(frozen=True)
class Prompts:
    """The flags mark a user's own list of scenes, and of whole actions."""

    scenes: Sequence[Prompt]
    objects: Sequence[Prompt]
    action: Callable[[int], Prompt]
    action_count: int
    lists_scenes: bool = False
    lists_actions: bool = False

    @property
    def actions(self) -> list[Prompt]:
        return [self.action(index) for index in range(self.action_count)]


def among_defaults(labels: Floats, defaults: Floats) -> Floats:
    """Labels' unit vectors, made better alternatives by the default vocabulary's, each on its own.

    A label borrows from the defaults that mean nearly the same, which words it several ways. A
    last column is its bias: a vague label is near to everything, and would win too often.
    """
    nearest = softmax(_NEARNESS * labels @ defaults.T) @ defaults
    vectors, typical = unit_length(labels + _BORROWED * nearest), defaults.mean(axis=0)
    return np.column_stack([vectors, -_VAGUENESS * (vectors - typical) @ typical])


def _unbiased(vectors: Floats) -> Floats:
    return np.pad(vectors, ((0, 0), (0, 1)))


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
        nothing = store.vectors(NOTHING)

        def vectors(prompts: Sequence[Prompt]) -> Floats:
            return store.vectors(prompts) if prompts else nothing[:0]

        # With another checkpoint, each default costs passes of the text tower.
        needed = defaults.action_count if asked.lists_actions else _REFERENCE_ACTIONS
        phrases = [defaults.action(at) for at in range(needed if asked.action_count else 0)]
        scenes, objects, actions = map(vectors, (defaults.scenes, defaults.objects, phrases))
        others = [vectors(asked.objects), scenes, objects, actions[:_REFERENCE_ACTIONS], nothing]
        places = vectors(asked.scenes)
        groups = [among_defaults(places, scenes) if asked.lists_scenes else _unbiased(places)]
        groups += map(_unbiased, [*others, vectors(CONTRASTS)])
        self._vectors = model.logit_scale * np.vstack(groups)
        self._group_ends = np.cumsum([len(group) for group in groups])[:-1]
        self._action_rows = np.full(asked.action_count, -1)
        self.action_vectors = self._vectors[:0]
        if asked.lists_actions:
            self._action_rows = np.arange(asked.action_count)
            self.action_vectors = model.logit_scale * among_defaults(
                vectors(asked.actions), actions
            )

    def look(self, views: Sequence[tuple[Photo, Look]]) -> list[Glance]:
        return self.look_at([photo.crop(look.region) for photo, look in views])

    def look_at(self, images: Sequence[Image.Image]) -> list[Glance]:
        if not images:
            return []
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
        embedding = np.append(embedding, np.float32(1))
        scenes, objects, *defaults, nothing, (someone, nobody, posing, busy) = np.split(
            self._vectors @ embedding, self._group_ends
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
            default_objects=defaults[1] - object_total,
            phrases=partial(self._phrase_scores, embedding, float(action_total)),
            person=float(np.dot(self._person, np.array(contrasts))),
            posing=float(posing - busy),
            legible=0.0 if is_flat else float(sigmoid(2 * something)),
            embedding=embedding,
        )

    def _phrase_scores(self, embedding: Floats, total: float, actions: Indices) -> Floats:
        new = actions[self._action_rows[actions] < 0]
        if len(new):
            vectors = self._store.vectors([self._action_prompt(index) for index in new.tolist()])
            self._action_rows[new] = len(self.action_vectors) + np.arange(len(new))
            self.action_vectors = np.concatenate(
                [self.action_vectors, self._model.logit_scale * _unbiased(vectors)]
            )
        return (self.action_vectors @ embedding)[self._action_rows[actions]] - total

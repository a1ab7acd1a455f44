"""The image-text sensor: one pass over a region answers about every scene, object and action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats, Indices, log_sum_exp, sigmoid, softmax, unit_length
from lookwise.core.calibration import PersonWeights
from lookwise.core.looks import IMAGE_TEXT, Glance, Look
from lookwise.media.photos import Photo, is_flat
from lookwise.sensors.prompt_store import Prompt, PromptStore
from lookwise.sensors.prompts import CONTRASTS, NOTHING
from lookwise.sensors.siglip import Siglip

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
        self.model, self._store, self._person = model, store, person
        self._growing = Lock()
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
        embeddings = self.model.embed_regions([(photo, look.region) for photo, look in views])
        return [
            self.glance(embedding, _is_flat(*view))
            for embedding, view in zip(embeddings, views, strict=True)
        ]

    def look_at(self, images: Sequence[Image.Image]) -> list[Glance]:
        return self.look([(Photo(image, *image.size), Look(IMAGE_TEXT)) for image in images])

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
        with self._growing:
            new = actions[self._action_rows[actions] < 0]
            if len(new):
                vectors = self._store.vectors([self._action_prompt(at) for at in new.tolist()])
                self._action_rows[new] = len(self.action_vectors) + np.arange(len(new))
                self.action_vectors = np.concatenate(
                    [self.action_vectors, self.model.logit_scale * _unbiased(vectors)]
                )
        return (self.action_vectors @ embedding)[self._action_rows[actions]] - total


def _is_flat(photo: Photo, look: Look) -> bool:
    key = f"flat {look.region}"
    if key not in photo.kept:
        photo.kept[key] = b"1" * is_flat(photo.crop(look.region))
    return bool(photo.kept[key])

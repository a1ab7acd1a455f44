"""Labelled images as ranking problems: what is shown, what is hidden, and the candidates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.errors import DatasetError
from lookwise.core.labels import Label, LabelledImage

Images = Sequence[LabelledImage]

ROOM_SCENES, ROOM_TRAINING, ROOM_TESTING = 20, 30, 50
_NOT_SCENES = (None, "misc")


def train_and_test(images: Images) -> tuple[Images, Images]:
    """The file's own splits or, without them, alternate images."""
    if len(images) < 2:
        raise DatasetError("An experiment needs at least two images: one to count and one to test.")
    train = [image for image in images if image.split == "train"]
    test = [image for image in images if image.split in ("test", "val")]
    return (train, test) if train and test else (images[::2], images[1::2])


def room_split(images: Images) -> tuple[Images, Images, Images]:
    """Training and test images of the most frequent scenes, in file order, and all the others."""
    sizes: Counter[str | None] = Counter(
        image.scene for image in images if image.scene not in _NOT_SCENES
    )
    chosen = {scene for scene, _ in sizes.most_common(ROOM_SCENES)}
    train, test, rest = (list[LabelledImage]() for _ in range(3))
    seen = Counter[str | None]()
    for image in images:
        seen[image.scene] += 1
        training = min(ROOM_TRAINING, sizes[image.scene] // 2)
        if image.scene in chosen and seen[image.scene] <= training + ROOM_TESTING:
            (train if seen[image.scene] <= training else test).append(image)
        elif image.scene not in _NOT_SCENES:
            rest.append(image)
    if len(chosen) < 2 or not train:
        raise DatasetError(
            "This experiment needs two or more scenes, with two or more images each."
        )
    return train, test, rest


class Names:
    """The distinct labels of a data set, in a stable order."""

    def __init__(self, texts: Iterable[str | None]) -> None:
        self.index = {text: number for number, text in enumerate(sorted(set(filter(None, texts))))}
        self.labels = [Label.parse(text) for text in self.index]

    def numbers(self, texts: Iterable[str | None]) -> Indices:
        return np.array([self.index[text or ""] for text in texts], np.intp)

    def presence(self, images: Images) -> Floats:
        """(images, objects), with 1 where the image has the object."""
        table = np.zeros((len(images), len(self.labels)), np.float32)
        for row, image in enumerate(images):
            table[row, self.numbers(text for text in image.objects if text in self.index)] = 1
        return table


def object_names(images: Images) -> Names:
    return Names(text for image in images for text in image.objects)


@dataclass(frozen=True)
class HiddenObjects:
    """Each label of each image with two or more, hidden in turn. `shown` is (cases, objects)."""

    shown: Floats
    hidden: Indices

    @classmethod
    def of(cls, images: Images, objects: Names) -> "HiddenObjects":
        present = objects.presence(images)
        present = present[present.sum(axis=1) > 1]
        if not len(present):
            raise DatasetError("This experiment needs images with two or more objects.")
        rows, hidden = np.nonzero(present)
        shown = present[rows]
        shown[np.arange(len(rows)), hidden] = 0
        return cls(shown, hidden)


@dataclass(frozen=True)
class VerbCases:
    """Each action that has an object, as indices into `verbs` and `objects`."""

    verbs: Names
    objects: Names
    verb: Indices
    object: Indices

    @classmethod
    def of(cls, images: Images, everything: Images) -> "VerbCases":
        known = [action for image in everything for action in image.actions if action[1]]
        actions = [action for image in images for action in image.actions if action[1]]
        if not actions:
            raise DatasetError("This experiment needs actions with a verb and an object.")
        verbs, objects = Names(verb for verb, _ in known), Names(thing for _, thing in known)
        return cls(
            verbs,
            objects,
            verbs.numbers(v for v, _ in actions),
            objects.numbers(o for _, o in actions),
        )

"""Knowledge counted from labelled images (Le et al., eq. 1): the yardstick for the text models."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np

from lookwise.core.arrays import Floats, Indices, normalized
from lookwise.core.english import singulars
from lookwise.core.errors import UsageError
from lookwise.core.heights import BANDS, band_of
from lookwise.core.knowing import Evidence, KnowledgeSource, Labels, Relation, Role, same_news
from lookwise.core.labels import Label, LabelledImage, fold
from lookwise.knowledge.pack import Pack, Section, decode_lines, encode_lines

_IMAGES_OF_PRIOR, _BOXES_OF_PRIOR = 2.0, 10.0


def count_images(images: Iterable[LabelledImage]) -> dict[str, Section]:
    """The pack sections that `ImageCounts` reads."""
    index: dict[Role, dict[tuple[str, ...], int]] = {role: {} for role in Role}

    @cache
    def number(role: Role, text: str) -> int:
        return index[role].setdefault(Label.parse(text).names, len(index[role]))

    singles: dict[Role, list[int]] = {role: [] for role in Role}
    pairs: dict[Relation, list[int]] = {relation: [] for relation in Relation}
    heights = Counter[tuple[int, int, int]]()
    total = 0
    for image in images:
        total += 1
        done_to = {(number(Role.OBJECT, o), number(Role.VERB, v)) for v, o in image.actions if o}
        present = {
            Role.SCENE: {number(Role.SCENE, image.scene)} if image.scene else set(),
            Role.OBJECT: {number(Role.OBJECT, o) for o in image.objects} | {o for o, _ in done_to},
            Role.VERB: {number(Role.VERB, verb) for verb, _ in image.actions},
        }
        scene = min(present[Role.SCENE], default=-1)
        heights.update((scene, number(Role.OBJECT, o), band_of(y)) for o, y in image.heights)
        for role in Role:
            singles[role] += present[role]
        for relation in Relation:
            both = ((a, b) for a in present[relation.given] for b in present[relation.target])
            pairs[relation] += [
                a << 32 | b for a, b in (done_to if relation is Relation.VERB_OBJECT else both)
            ]
    if not any(singles.values()):
        raise UsageError("No image has a label, so there is nothing to count.")

    rows = [(*key, count) for key, count in sorted(heights.items())]
    arrays = {"images": np.array([total]), "heights": np.array(rows, np.int64).reshape(-1, 4)}
    for role in Role:
        arrays[f"{role.name}_labels"] = encode_lines(",".join(names) for names in index[role])
        arrays[f"{role.name}_counts"] = np.bincount(
            np.array(singles[role], int), minlength=len(index[role])
        )
    for relation in Relation:
        keys, counts = np.unique(np.array(pairs[relation], np.int64), return_counts=True)
        arrays |= {f"{relation.name}_keys": keys, f"{relation.name}_counts": counts}
    return {"images": arrays}


class ImageCounts(KnowledgeSource):
    def __init__(self, sections: Pack | dict[str, Section]) -> None:
        self._arrays = sections["images"]
        self._images = int(self._arrays["images"][0])
        self._index: dict[Role, dict[str, int]] = {}
        for role in Role:
            lines = [fold(line) for line in decode_lines(self._arrays[f"{role.name}_labels"])]
            by_synonym = {name: n for n, line in enumerate(lines) for name in line.split(",")}
            self._index[role] = by_synonym | {line: n for n, line in enumerate(lines)}

    def candidates(self, role: Role) -> list[Label]:
        lines = decode_lines(self._arrays[f"{role.name}_labels"])
        return [Label(line.replace(",", ", "), tuple(line.split(","))) for line in lines]

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        return np.log(self._share_of_images(relation, given, targets))

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        return np.log((self.mentions(role, targets) + 0.5) / (self._images + 1))

    def presence(self, scenes: Labels, objects: Labels) -> Floats:
        return self._share_of_images(Relation.OBJECT_SCENE, scenes, objects)

    def together(self, objects: Labels) -> Floats:
        beside = self._share_of_images(Relation.OBJECT_OBJECT, objects, objects)
        return same_news(np.exp(self.log_prior(Role.OBJECT, objects)), beside)

    def companions(self, objects: Labels) -> Floats:
        """How many other objects each one has met, over all its images."""
        keys, counts = (self._arrays[f"OBJECT_OBJECT_{name}"] for name in ("keys", "counts"))
        size = len(self._arrays["OBJECT_counts"]) + 1
        met = np.bincount(keys >> 32, counts * (keys >> 32 != keys & 0xFFFFFFFF), size)
        return met.astype(float)[self._numbers(Role.OBJECT, objects)]

    def positions(
        self, scenes: Labels, objects: Labels, prior: Floats | float = 1 / BANDS
    ) -> Floats:
        """Each scene's own boxes, after the object's boxes in all images, after the `prior`."""
        scene, thing, band, count = self._arrays["heights"].T
        (rows, to_row), (columns, to_column) = (
            np.unique(self._numbers(*side), return_inverse=True)
            for side in ((Role.SCENE, scenes), (Role.OBJECT, objects))
        )
        # The last row is for the boxes in other scenes, or in none.
        counts = np.zeros((len(rows) + 1, len(columns), BANDS))
        row = np.where(np.isin(scene, rows[rows >= 0]), np.searchsorted(rows, scene), len(rows))
        asked = np.isin(thing, columns)
        at = (row[asked], np.searchsorted(columns, thing[asked]), band[asked])
        np.add.at(counts, at, count[asked])
        counts = counts[:, to_column]
        overall = normalized(counts.sum(axis=0) + _BOXES_OF_PRIOR * prior)
        return normalized(counts[:-1] + _BOXES_OF_PRIOR * overall)[to_row]

    def evidence(self, relation: Relation, given: Label, target: Label) -> list[Evidence]:
        both = int(self.images_with(relation, [given], [target])[0, 0])
        images = int(self.mentions(relation.given, [given])[0])
        statement = f"{target.name} in the {images:,} images with {given.name}"
        return [Evidence("images", statement, both)] if images else []

    def _share_of_images(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        """Eq. 1, smoothed by a few images' worth of the prior."""
        prior = _IMAGES_OF_PRIOR * np.exp(self.log_prior(relation.target, targets))
        images = self.mentions(relation.given, given)[:, None] + _IMAGES_OF_PRIOR
        return (self.images_with(relation, given, targets) + prior) / images

    def mentions(self, role: Role, labels: Labels) -> Floats:
        return np.append(self._arrays[f"{role.name}_counts"], 0.0)[self._numbers(role, labels)]

    def images_with(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        wanted = self._numbers(relation.given, given)[:, None] << 32 | self._numbers(
            relation.target, targets
        )
        keys = np.append(self._arrays[f"{relation.name}_keys"], np.iinfo(np.int64).max)
        at = np.searchsorted(keys, wanted)
        return np.append(self._arrays[f"{relation.name}_counts"], 0.0)[at] * (keys[at] == wanted)

    def _numbers(self, role: Role, labels: Labels) -> Indices:
        """Each label's row, by its names, its singular or its head word; -1 if it has none."""
        index, numbers = self._index[role], []
        for label in labels:
            names = [fold(name) for name in label.names]
            spellings = [",".join(names), *names, *singulars(names[0]), names[0].rpartition(" ")[2]]
            numbers.append(next((index[text] for text in spellings if text in index), -1))
        return np.array(numbers, np.int64)

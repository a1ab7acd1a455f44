"""The annotations of a data set, grouped by image and label."""

from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Indices


@dataclass(frozen=True)
class Groups:
    """A group is the annotations of one label in one image. They are sorted by image.

    `of_row` is each annotation's group. The other groups of a group's image are
    `others[starts[group] : starts[group + 1]]`, and `owners` repeats the group beside each.
    """

    image: Indices
    label: Indices
    of_row: Indices
    starts: Indices
    owners: Indices
    others: Indices

    @classmethod
    def of(cls, image: Indices, label: Indices, labels: int) -> "Groups":
        keys, of_row = np.unique(image.astype(np.int64) * labels + label, return_inverse=True)
        image, label = np.divmod(keys, max(labels, 1))
        first, company = np.searchsorted(image, image), np.bincount(image)[image] - 1
        starts = np.concatenate([[0], np.cumsum(company)])
        owners = np.repeat(np.arange(len(keys), dtype=np.int32), company)
        others = (np.arange(len(owners)) - starts[owners] + first[owners]).astype(np.int32)
        return cls(image, label, of_row, starts, owners, others + (others >= owners))

    def __len__(self) -> int:
        return len(self.image)

    @property
    def company(self) -> Indices:
        return np.diff(self.starts)

    def pairs_of(self, chosen: Indices) -> tuple[Indices, Indices]:
        """The pairs of some groups, and for each its group's place in `chosen`."""
        sizes = self.starts[chosen + 1] - self.starts[chosen]
        places = np.repeat(np.arange(len(chosen)), sizes)
        offsets = np.arange(len(places)) - (np.cumsum(sizes) - sizes)[places]
        return self.starts[chosen][places] + offsets, places

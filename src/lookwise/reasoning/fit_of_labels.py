"""How well each label would fit each group, from all that the other images of its data set show.

Every clue is a table of log-likelihoods over (groups, labels). A group's own label is scored
with the group's image taken out of the counts.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, Indices, normalized
from lookwise.core.boxes import area
from lookwise.core.meetings import by_chance, revised_lift
from lookwise.reasoning.company import Groups

_BINS, _BLUR = 10, 0.8
_BOXES_OF_PRIOR, _PAIRS_OF_PRIOR = 4.0, 6.0
_SIZE_RATIOS = np.log([1 / 30, 1 / 8, 1 / 2, 2, 8, 30])
# Only the commonest labels are counted as landmarks, or the table would grow with labels squared.
_LANDMARKS = 100

CLUES = {
    "common": 1.2, "company": 0.8, "best company": 0.5,
    "size": 0.4, "shape": 0.8, "height": 0.4, "number": 0.8, "relative size": 0.8, "layout": 0.7,
}  # fmt: skip
"""Each clue's weight, from which a data set's own weights start."""


@dataclass(frozen=True)
class Text:
    """`lift[other, label]` is log P(other | label) / P(other), and `images` is how many
    images each label is credited with before any is counted."""

    lift: Floats
    images: Floats


class _Histogram:
    """P(bin | condition, label), with neighbouring bins blurred together."""

    def __init__(
        self,
        bins: Indices,
        conditions: Indices,
        labels: Indices,
        size: int,
        prior: float,
        blur: float,
    ) -> None:
        """A bin of -1 is unknown, and says nothing."""
        self.bins, self._conditions, known = bins, conditions, bins >= 0
        shape = (conditions.max(initial=0) + 1, bins.max(initial=0) + 1, size)
        keys = np.ravel_multi_index((conditions[known], bins[known], labels[known]), shape)
        counts: Floats = (
            np.bincount(keys, minlength=np.prod(shape)).reshape(shape).astype(np.float32)
        )
        steps = np.arange(shape[1], dtype=np.float32)
        kernel = normalized(np.exp(-(((steps - steps[:, None]) / blur) ** 2) / 2), axis=0)
        counts = kernel @ counts
        usual = normalized(counts.sum(axis=2, keepdims=True) + 0.5, axis=1)
        totals = counts.sum(axis=1, keepdims=True) + prior
        counts += prior * usual
        without = np.maximum(counts - kernel.diagonal()[:, None], 0.1 * usual) / (totals - 1)
        no_news = ((0, 0), (0, 1), (0, 0))
        self._table = np.pad(np.log(counts / totals / usual), no_news)
        self._own = np.pad(np.log(without / usual), no_news)

    def rows(self, at: Indices, own: Indices) -> Floats:
        table = self._table[self._conditions[at], self.bins[at]]
        table[np.arange(len(at)), own] = self._own[self._conditions[at], self.bins[at], own]
        return table


class LabelFit:
    def __init__(self, groups: Groups, boxes: Floats, text: Text) -> None:
        """`boxes` are each annotation's corners as fractions, or NaN."""
        self._groups, label, size = groups, groups.label, len(text.images)
        counts = np.bincount(label, minlength=size)
        self.common = (counts + text.images).astype(np.float32)
        own, other = label[groups.owners], label[groups.others]
        met = (
            np.bincount(other * size + own, minlength=size**2)
            .reshape(size, size)
            .astype(np.float32)
        )
        self.lift = revised_lift(met, by_chance(met), text.lift)
        without_one = (1 - 1 / np.maximum(counts, 1)).astype(np.float32)
        self.own_lift = revised_lift(
            np.maximum(met - 1, 0), by_chance(met) * without_one * without_one[:, None], text.lift
        )

        self.largest, number = _largest(groups, boxes)
        with np.errstate(divide="ignore", invalid="ignore"):
            width, height = np.log(self.largest[:, 2:] - self.largest[:, :2]).T
        measures = {
            "size": _ranked(width + height),
            "shape": _ranked(width - height),
            "height": _ranked(self.largest[:, 1] + self.largest[:, 3]),
            "number": np.searchsorted([2, 3, 5, 9], number, side="right"),
        }
        alone = np.zeros(len(groups), np.intp)
        self._alone = {
            name: _Histogram(
                bins, alone, label, size, _BOXES_OF_PRIOR, _BLUR if name != "number" else 0.5
            )
            for name, bins in measures.items()
        }
        landmark = np.minimum(np.argsort(np.argsort(-counts)), _LANDMARKS)[other]
        ratios = (width + height)[groups.owners] - (width + height)[groups.others]
        is_known = np.isfinite(ratios)
        layouts = _layouts(self.largest[groups.owners], self.largest[groups.others])
        self._beside = {
            name: _Histogram(
                np.where(is_known, bins, -1), landmark, own, size, _PAIRS_OF_PRIOR, blur
            )
            for name, bins, blur in (
                ("relative size", np.searchsorted(_SIZE_RATIOS, ratios), 0.6),
                ("layout", layouts, 0.1),
            )
        }

    def is_taken(self, chosen: Indices) -> np.ndarray:
        """Which labels the other groups of each one's image have."""
        pairs, places = self._groups.pairs_of(chosen)
        taken = np.zeros((len(chosen), len(self.common)), bool)
        taken[places, self._groups.label[self._groups.others[pairs]]] = True
        return taken

    def clues(self, chosen: Indices) -> Iterator[Floats]:
        """In the order of `CLUES`."""
        groups, rows = self._groups, np.arange(len(chosen))
        (pairs, places), own = groups.pairs_of(chosen), groups.label[chosen]
        other, company = groups.label[groups.others[pairs]], groups.company[chosen]
        starts = (np.cumsum(company) - company)[company > 0]

        def pooled(table: Floats, how: np.ufunc = np.add, power: float = 0.0) -> Floats:
            out = np.zeros((len(chosen), table.shape[1]), np.float32)
            out[company > 0] = how.reduceat(table, starts) if len(starts) else 0
            return out / np.maximum(company, 1, dtype=np.float32)[:, None] ** power

        common = np.tile(np.log(self.common), (len(chosen), 1))
        common[rows, own] = np.log(self.common[own] - 1)
        yield common
        lifts = self.lift[other]
        lifts[np.arange(len(pairs)), own[places]] = self.own_lift[other, own[places]]
        yield pooled(lifts, power=0.4)
        yield pooled(lifts, np.maximum)
        for histogram in self._alone.values():
            yield histogram.rows(chosen, own)
        for histogram in self._beside.values():
            yield pooled(histogram.rows(pairs, own[places]), power=0.5)


def _largest(groups: Groups, boxes: Floats) -> tuple[Floats, Indices]:
    """Each group's largest box, and how many it has."""
    order = np.lexsort((np.nan_to_num(area(boxes), nan=-1), groups.of_row))
    number = np.bincount(groups.of_row)
    return boxes[order[np.cumsum(number) - 1]].astype(np.float32), number


def _ranked(values: Floats) -> Indices:
    """Bins with equal numbers of values in each; -1 for what is not a number."""
    is_known = np.isfinite(values)
    if not is_known.any():
        return np.full(len(values), -1)
    edges = np.quantile(values[is_known], np.arange(1, _BINS) / _BINS)
    return np.where(is_known, np.searchsorted(edges, values), -1)


def _layouts(own: Floats, other: Floats) -> Indices:
    """Inside the other box, around it, or else above, beside or below it, touching or apart."""
    shared = area(
        np.hstack([np.maximum(own[:, :2], other[:, :2]), np.minimum(own[:, 2:], other[:, 2:])])
    )
    centre = (own[:, 1] + own[:, 3]) / 2
    level = (centre > 0.75 * other[:, 1] + 0.25 * other[:, 3]).astype(int) + (
        centre > 0.25 * other[:, 1] + 0.75 * other[:, 3]
    )
    kind = np.select(
        [shared > 0.7 * area(own), shared > 0.7 * area(other), shared > 0], [0, 1, 2], 3
    )
    return 3 * kind + level

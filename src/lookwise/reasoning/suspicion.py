"""How likely each annotation's label is to be wrong, what would fit instead, and why."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, Indices, log_sum_exp, sigmoid
from lookwise.reasoning.choice import fit_choice
from lookwise.reasoning.company import Groups
from lookwise.reasoning.fit_of_labels import CLUES, LabelFit

PIXEL_CLUES = {"detector": 0.6, "crop": 0.3, "whole image": 0.1}
CAUSES = {
    "rare_label": ["common"],
    "out_of_context": ["company", "best company"],
    "odd_box": ["size", "shape", "height", "number", "relative size", "layout"],
    "looks_different": list(PIXEL_CLUES),
}
SUGGESTIONS, COMPANIONS = 3, 3

# Before looking: the share of an image's labels that are wrong, and of single boxes among others.
_WRONG_GROUPS, _WRONG_BOXES = 0.03, 0.003
_STIFFNESS = 20.0
_CELLS_FITTED, _CELLS_AT_ONCE = 300_000, 400_000


@dataclass(frozen=True)
class Verdicts:
    """`suspicion` and `verdict` have a row for each annotation, and `verdict` indexes the rest.

    `cause` indexes `CAUSES`. `suggestions` and `companions` are labels, padded with -1.
    """

    suspicion: Floats
    verdict: Indices
    cause: Indices
    suggestions: Indices
    chances: Floats
    companions: Indices


def judge_labels(
    groups: Groups, fit: LabelFit, seen: Mapping[str, Floats], real: int, unfit: np.ndarray
) -> Verdicts:
    """A wrong label is taken to be any of the set's `real` ones, at random.

    `seen` has the pixels' clues, if any, as (annotations, labels). `unfit[own, label]` bars a
    suggestion. The clues' weights are fitted to the data set itself, most of which is right.
    """
    by_group = [_means(groups, table) for table in seen.values()]
    names, labels = [*CLUES, *seen], len(unfit)

    def clues(chosen: Indices) -> Floats:
        return np.array([*fit.clues(chosen), *(table[chosen] for table in by_group)], np.float32)

    sample = np.random.default_rng(0).permutation(len(groups))[: max(_CELLS_FITTED // labels, 300)]
    start = np.array([(CLUES | PIXEL_CLUES)[name] for name in names])
    weights = fit_choice(
        clues(sample), fit.is_taken(sample), groups.label[sample], start, _STIFFNESS, _WRONG_GROUPS
    )
    to_causes = np.array([[name in kind for name in names] for kind in CAUSES.values()]) * weights
    parts = []
    for chosen in _chunks(len(groups), labels):
        own, table, rows = groups.label[chosen], clues(chosen), np.arange(len(chosen))
        scores = np.where(fit.is_taken(chosen), -np.inf, np.tensordot(weights, table, 1))
        odds, suggestions, chances = _alternatives(scores, own, unfit)
        cause = (to_causes @ (table[:, rows, suggestions[:, 0]] - table[:, rows, own])).argmax(
            axis=0
        )
        parts.append((odds + np.log(_WRONG_GROUPS / max(real - 1, 1)), cause, suggestions, chances))
    odds, cause, suggestions, chances = map(np.concatenate, zip(*parts, strict=True))
    companions, verdict, odds = _companions(groups, fit), groups.of_row, odds[groups.of_row]
    if seen:
        # One box can be wrong among right ones, or have the label of another thing in its image.
        scores = np.tensordot(weights[len(CLUES) :], np.array(list(seen.values()), np.float32), 1)
        scores += np.log(fit.common) + 2 * fit.is_taken(groups.of_row)
        scores[np.arange(len(verdict)), groups.label[verdict]] += 2
        of_box, *alternatives = _alternatives(scores, groups.label[verdict], unfit)
        of_box += np.log(_WRONG_BOXES / max(real - 1, 1))
        cause = np.append(cause, np.full(len(verdict), list(CAUSES).index("looks_different")))
        suggestions, chances = (
            np.vstack([suggestions, alternatives[0]]),
            np.vstack([chances, alternatives[1]]),
        )
        companions = np.vstack([companions, companions[verdict]])
        verdict = np.where(of_box > odds, len(groups) + np.arange(len(verdict)), verdict)
        odds = np.logaddexp(odds, of_box)
    return Verdicts(
        sigmoid(odds.astype(np.float64)), verdict, cause, suggestions, chances, companions
    )


def _chunks(size: int, labels: int) -> Iterator[Indices]:
    step = max(_CELLS_AT_ONCE // labels, 1)
    return (np.arange(start, min(start + step, size)) for start in range(0, size, step))


def _means(groups: Groups, table: Floats) -> Floats:
    """Several boxes say more than one, but they are often alike."""
    sums = np.zeros((len(groups), table.shape[1]), np.float32)
    np.add.at(sums, groups.of_row, table)
    return sums / np.bincount(groups.of_row).astype(np.float32)[:, None] ** 0.8


def _alternatives(
    scores: Floats, own: Indices, unfit: np.ndarray
) -> tuple[Floats, Indices, Floats]:
    """The log-odds against each row's own label, and the best others with their probabilities."""
    rows, scores = np.arange(len(own)), np.maximum(scores, -1e4)
    own_scores = scores[rows, own]
    scores[rows, own] = -1e4
    others = log_sum_exp(scores)
    scores[unfit[own]] = -1e4
    best, values = [], []
    for _ in range(SUGGESTIONS):
        best.append(scores.argmax(axis=1))
        values.append(scores[rows, best[-1]])
        scores[rows, best[-1]] = -1e4
    chances = np.exp(np.array(values) - np.logaddexp(others, own_scores)).T
    return others - own_scores, np.where(chances > 0, np.array(best).T, -1), chances


def _companions(groups: Groups, fit: LabelFit) -> Indices:
    """The other labels in each group's image that fit it worst."""
    other = groups.label[groups.others]
    lifts = fit.own_lift[other, groups.label[groups.owners]]
    order = np.argsort(groups.owners + sigmoid(lifts.astype(np.float64) / 4), kind="stable")
    places = groups.starts[:-1, None] + np.arange(COMPANIONS)
    is_there = places < groups.starts[1:, None]
    return np.append(other[order], -1)[np.where(is_there, places, -1)]

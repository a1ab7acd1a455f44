"""Yu et al.'s experiments on scenes from objects: the recognisers, and the order of questions."""

from collections.abc import Iterator

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.heights import height_of
from lookwise.core.progress import Progress
from lookwise.evaluation.controls import Shuffled
from lookwise.evaluation.protocols import Row, credit, mean_measure
from lookwise.evaluation.questions import BY_GAIN, ORDERS, SEEDS, Answers, Trial, cart, scores
from lookwise.evaluation.scene_problems import TEXT, SceneProblem

Panels = dict[str, dict[str, Floats]]


def questions(given: SceneProblem, progress: Progress) -> tuple[list[Row], Panels]:
    """Every source under every order and, if there are boxes, with "where to look" too."""
    rows, panels = [], Panels()
    for done, (name, source) in enumerate(given.sources.items()):
        progress("Sources", done, len(given.sources))
        trial = Trial(given.problem, source, where=False)
        curves = {order: trial.curve(order) for order in ORDERS}
        if given.has_boxes:
            curves[f"{BY_GAIN}, where"] = Trial(given.problem, source, where=True).curve(BY_GAIN)
        baseline = curves[BY_GAIN]
        rows += [(f"{name}: {order}", list(c.measures(baseline))) for order, c in curves.items()]
        panels[name] = {order: curve.accuracy for order, curve in curves.items()}
    return rows, panels


def recognisers(given: SceneProblem) -> Iterator[Row]:
    """With every object asked: the likelihood, the paper's inner product, and CART."""
    problem = given.problem
    sources = given.sources | {f"{TEXT}, shuffled": Shuffled(given.sources[TEXT])}
    right = {
        f"{name}: likelihood": Trial(problem, source, given.has_boxes).final
        for name, source in sources.items()
    }
    trained = next(iter(given.sources))
    products = np.ones((len(problem.truth), len(problem.scenes)))
    for read in (scores, _heights) if given.has_boxes else (scores,):
        train = read(problem.train)
        means = [train[problem.train_truth == at].mean(axis=0) for at in range(len(problem.scenes))]
        products *= read(problem.test) @ np.nan_to_num(means).T
    right[f"{trained}: inner product"] = credit(products, problem.truth)
    guesses = [cart(problem, seed).predict(scores(problem.test)) for seed in range(SEEDS)]
    right[f"{trained}: CART"] = np.mean(np.array(guesses) == problem.truth, axis=0)
    return ((name, [mean_measure("accuracy", values)]) for name, values in right.items())


def _heights(answers: Answers) -> Floats:
    """(images, objects): the height of the best box, or 0."""
    best = [[None if isinstance(a, bool) or not a else max(a).box for a in row] for row in answers]
    return np.array([[height_of(box) if box else 0 for box in row] for row in best])

"""Accuracy on photos, beside the controls: python benchmarks/accuracy.py DATA [PART...]

Where weights were fitted on a set, each half is scored with the weights fitted on the other.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from calibrate import Bench, action_factors, fit_actions, grid_problem, open_problem
from photo_sets import action_classes, class_folders, coco_boxes, is_accepted, posing_photos

import lookwise
from lookwise.core.arrays import Floats
from lookwise.core.progress import no_progress
from lookwise.evaluation.closed_lists import PLAIN, plain_logits, verdicts
from lookwise.evaluation.controls import Shuffled
from lookwise.reasoning.actions import fit_weights
from lookwise.reasoning.metrics import calibration_error, mean_interval

PLAIN_VERBS = ("stand", "sit", "pose", "smile", "laugh", "talk")


def report(name: str, right: Sequence[bool] | np.ndarray, peer: np.ndarray | None = None) -> None:
    values = 100 * np.array(right, float)
    line = "{:<58}{:5.1f}% ({:.1f} to {:.1f})".format(name, values.mean(), *mean_interval(values))
    if peer is not None:
        gain = values - 100 * peer
        line += "  gain {:+.1f} ({:+.1f} to {:+.1f})".format(gain.mean(), *mean_interval(gain))
    print(f"{line}  n={len(values)}", flush=True)


def best_rank(scores: Floats, correct: np.ndarray) -> np.ndarray:
    return 1 + (scores > np.where(correct, scores, -np.inf).max(axis=-1, keepdims=True)).sum(
        axis=-1
    )


def composed_actions(bench: Bench, name: str, problem: Callable) -> None:
    setup, paths, correct, halves = problem(bench)
    model, glances = setup.actions, bench.glances(setup, paths)
    factors = action_factors(model, glances)
    sentences = [f"a photo of a person {model.phrase(at).wording}." for at in range(model.size)]
    plain = best_rank(plain_logits(paths, sentences, no_progress), correct)
    shuffled = problem(bench, Shuffled(lookwise.Knowledge.load().source))[0]
    dealt = np.random.default_rng(0).permutation(model.size)
    ranks = {
        kind: np.full(len(paths), model.size)
        for kind in ("Lookwise", "shuffled", "four energies alone")
    }
    confidence = np.zeros(len(paths))
    for half in (0, 1):
        fitting, scored = halves != half, np.flatnonzero(halves == half)
        salience, energies, sharpness = fit_actions(
            factors[fitting], setup.salience_features, correct[fitting]
        )
        print(f"  fitted on half {1 - half}: {tuple(energies)}")
        fitted = replace(
            model,
            weights=energies,
            salience=setup.salience_features @ salience,
            calibration=model.calibration._replace(sharpness=sharpness),
        )
        control = replace(
            fitted, knowledge=shuffled.actions.knowledge, salience=fitted.salience[dealt]
        )
        for at in scored:
            for kind, judge in (("shuffled", control), ("Lookwise", fitted)):
                judgement = judge.judge(glances[at])
                if correct[at, judgement.actions].any():
                    ranks[kind][at] = best_rank(
                        judgement.probabilities, correct[at, judgement.actions]
                    )
            confidence[at] = judgement.probabilities.max()
        papers = fit_weights(factors[fitting, :4], correct[fitting])
        ranks["four energies alone"][scored] = best_rank(
            np.einsum("e,pea->pa", papers, factors[scored, :4]), correct[scored]
        )
    for top in (1, 5):
        report(f"{name}, top-{top}: plain SigLIP 2 on the same phrases", plain <= top)
        for kind, found in ranks.items():
            report(f"{name}, top-{top}: {kind}", found <= top, plain <= top)
    print(f"  calibration error {calibration_error(confidence, ranks['Lookwise'] == 1):.3f}")


def closed_lists(data: Path) -> None:
    """As `lookwise evaluate scenes` and `actions`, with the gain by half and the sets pooled."""
    knowledge, pooled = lookwise.Knowledge.load(), {}
    for folder, kind in (
        ("stanford40", "actions"),
        ("scene15", "scenes"),
        ("sun22/test", "scenes"),
    ):
        photos = class_folders(data / "photos" / folder)
        found = verdicts(kind, photos, knowledge, no_progress)
        for name, (right, confidence) in found.items():
            report(f"{folder}: {name}", right, found[PLAIN][0])
            gains = [100 * (right - found[PLAIN][0])[photos.halves == n].mean() for n in (0, 1)]
            error = calibration_error(confidence, right)
            print(f"  by half {gains[0]:+.1f} and {gains[1]:+.1f}; calibration error {error:.3f}")
            for group in (kind, "all"):
                pooled.setdefault((group, name), []).append((confidence, right))
    for (group, name), parts in pooled.items():
        confidence, right = np.hstack(parts)
        error = calibration_error(confidence, right)
        print(f"pooled {group}, {name}: {right.mean():.1%}, calibration error {error:.3f}")


def as_shipped(data: Path, only: list[str] | None) -> None:
    """End to end with the shipped weights, on the half of Stanford 40 that was held out."""
    eye, name = lookwise.load(only=only), "with boxes" if only is None else "no boxes"
    photos, classes = class_folders(data / "photos/stanford40"), action_classes(data)
    held_out = np.flatnonzero(photos.halves == 1)
    results = list(eye.see_all(photos.paths[at] for at in held_out))
    rules = [classes[photos.classes[photos.truth[at]]]["accepted"] for at in held_out]
    for top in (1, 5):
        right = [
            any(is_accepted(rule, a.verb, a.object) for a in result.actions[:top])
            for rule, result in zip(rules, results, strict=True)
        ]
        report(f"open actions as shipped, {name}, top-{top}", right)
    report(f"an action on Stanford 40, {name}", [bool(result.actions) for result in results])
    empty = [
        path
        for path, found in coco_boxes(data, "val").items()
        if all(label != "person" for label, _ in found)
    ]
    report(
        f"no action with nobody in view, {name}",
        [not result.actions for result in eye.see_all(empty)],
    )

    crops = posing_photos(data)
    best = [result.actions[0] if result.actions else None for result in eye.see_all(crops)]
    is_plain = [action is None or action.verb in PLAIN_VERBS for action in best]
    report(f"posing gets no action or a plain one, {name}", is_plain)
    report("  of which not fitted on", is_plain[1::2])
    print(
        "  the others:",
        Counter(
            f"{a.label} {a.probability:.0%}"
            for a, plain in zip(best, is_plain, strict=True)
            if not plain
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["composed", "closed", "shipped", "boxes"])
    options = parser.parse_args()
    bench = Bench(options.data)
    if "composed" in options.parts:
        composed_actions(bench, "action grid", grid_problem)
        composed_actions(bench, "open actions", open_problem)
    if "closed" in options.parts:
        closed_lists(options.data)
    if "shipped" in options.parts:
        as_shipped(options.data, ["scenes", "actions"])
    if "boxes" in options.parts:
        as_shipped(options.data, None)


if __name__ == "__main__":
    main()

"""A result in one line of plain English."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from lookwise.core.english import looks_plural, plural, with_article
from lookwise.core.results import Action, DetectedObject, Result
from lookwise.knowledge.vocabularies import default_objects, default_scenes

# Below this, a guess is left out of the caption, though it stays in the lists.
_WORTH_SAYING = 0.15


def caption(result: Result) -> str:
    """For example "feeding a horse, in a pasture"."""
    doings: dict[str, str] = {}
    for action in best_actions(result):
        doings.setdefault(action.object or action.label, action.label)
    subject = _joined(list(doings.values())[:2]) or _things(result.objects or [])
    scene = result.scenes[0] if result.scenes else None
    place = _place(scene.label) if scene and scene.probability >= _WORTH_SAYING else ""
    return ", ".join(filter(None, (subject, place))) or "nothing certain"


def best_actions(result: Result) -> list[Action]:
    """Each person's likeliest action, if it is worth saying."""
    best: dict[object, Action] = {}
    for action in result.actions or ():
        best.setdefault(action.person_xyxy, action)
    return [action for action in best.values() if action.probability >= _WORTH_SAYING]


def _things(objects: Iterable[DetectedObject]) -> str:
    """The two kinds of object that are most in view."""
    counts, prominence = Counter[str](), dict[str, float]()
    for found in objects:
        left, top, right, bottom = found.box_xyxy
        counts[found.label] += 1
        size = ((right - left) * (bottom - top)) ** 0.5
        prominence[found.label] = prominence.get(found.label, 0) + size * found.probability**2
    labels = sorted(prominence, key=lambda label: -prominence[label])[:2]
    return _joined([_counted(label, counts[label]) for label in labels])


def _counted(label: str, count: int) -> str:
    article = _articles().get(label)
    if article is None:
        return label
    if count == 1 or article != "a" or looks_plural(label):
        return with_article(label, article)
    return f"{count} {plural(label)}"


def _place(label: str) -> str:
    return _places().get(label, label)


def _joined(parts: list[str]) -> str:
    return " and ".join(parts)


@cache
def _articles() -> dict[str, str]:
    return {entry.label.text: entry.article for entry in default_objects()}


@cache
def _places() -> dict[str, str]:
    return {
        scene.label.text: f"{scene.preposition} {scene.phrase}".strip()
        for scene in default_scenes()
    }

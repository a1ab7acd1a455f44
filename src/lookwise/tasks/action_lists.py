"""The actions to choose among: the defaults, the product of a user's lists, or a closed list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.calibration import SalienceWeights
from lookwise.core.errors import UsageError
from lookwise.core.knowing import KnowledgeSource, Labels, Role
from lookwise.core.labels import Label, Phrase
from lookwise.knowledge.phrasing import Phrasing
from lookwise.knowledge.vocabularies import (
    default_actions,
    default_labels,
    default_objects,
    default_verbs,
    is_person,
    is_used,
)
from lookwise.reasoning.actions import NO_OBJECT

MOST_PAIRS = 2_000_000
# For a user's own object, a verb is tried only if it takes this many of the default ones.
_GENERAL_VERB = 5
# That object may be a person, so rough verbs are never tried. A known person gets gentle ones.
_ROUGH = ("hit", "kick", "do", "throw", "swing", "ride", "buy")
_GENTLE = ("hold", "carry", "hug", "feed", "play with")
# True of almost anyone who is doing something else, so worth saying only when nothing else is.
_POSTURES = ("sit", "stand", "lie", "lean", "kneel", "wait")
_PLAIN = ("pose", "stand", "sit", "smile")
# An action with no object is taken to be as usual as an object's usual verb.
_USAGE_ALONE = (-2.5, 0.0)


@dataclass(frozen=True)
class ComposedActions:
    """`pairs` is (actions, 2): indices into `verbs` and into the objects."""

    verbs: Labels
    pairs: Indices
    phrase: Callable[[int], Phrase]
    support: Floats | None = None
    """With the default verbs, how well text attests each action; -1 if it is no default one."""

    def salience_features(self, source: KnowledgeSource, objects: Labels) -> Floats:
        """(actions, features), in the order of `SalienceWeights`."""
        verb, thing = self.pairs.T
        has_object = thing != NO_OBJECT
        usage = np.where(
            has_object[:, None], source.usage(objects, self.verbs)[thing, verb], _USAGE_ALONE
        )
        features = np.zeros((len(self.pairs), len(SalienceWeights._fields)), np.float32)
        features[:, :3] = np.column_stack([usage, source.log_prior(Role.VERB, self.verbs)[verb]])
        if self.support is not None:
            commonness = source.log_prior(Role.OBJECT, objects)[thing] + np.log(
                len(default_objects())
            )
            is_posture = self._has_verb(_POSTURES)
            features[:, 3:] = np.column_stack(
                [np.log(self.support.clip(0) + 2), commonness * has_object, is_posture, ~has_object]
            )
        return features

    def reviewed(self) -> list[int]:
        """The actions that are default ones, or those under another name of their object."""
        return [] if self.support is None else np.flatnonzero(self.support >= 0).tolist()

    def plain(self) -> Indices:
        """The default actions that can be said of someone who only poses."""
        is_plain = self._has_verb(_PLAIN) & (self.pairs[:, 1] == NO_OBJECT)
        return np.flatnonzero(is_plain & (self.support is not None))

    def _has_verb(self, lemmas: Sequence[str]) -> np.ndarray:
        return np.array([verb.name.split()[0] in lemmas for verb in self.verbs])[self.pairs[:, 0]]


def compose_actions(
    verbs: Labels | None, objects: Labels | None, phrasing: Phrasing
) -> ComposedActions:
    """None stands for a default vocabulary. Phrases are worded only when they are asked for."""
    if verbs is None:
        return _with_default_verbs(objects, phrasing)
    things = default_labels(Role.OBJECT) if objects is None else objects
    if len(verbs) * len(things) > MOST_PAIRS:
        raise UsageError(f"Verbs × objects may make at most {MOST_PAIRS:,} actions.")
    pairs = np.indices((len(verbs), len(things))).reshape(2, -1).T
    if objects is None:
        lemmas = [Label.parse(phrasing.compose(verb, None).full_verb) for verb in verbs]
        alone = [
            (n, NO_OBJECT) for n, verb in enumerate(lemmas) if is_used(verb, with_object=False)
        ]
        pairs = np.vstack([pairs, *alone])

    @cache
    def phrase(index: int) -> Phrase:
        verb, thing = pairs[index]
        return phrasing.compose(verbs[verb], None if thing == NO_OBJECT else things[thing])

    return ComposedActions(verbs, pairs, phrase)


def _with_default_verbs(objects: Labels | None, phrasing: Phrasing) -> ComposedActions:
    """A default object keeps its own actions, so that none is added that was not reviewed."""
    verbs = default_verbs()
    verb_index = {verb.name: index for index, verb in enumerate(verbs)}
    by_object: dict[str | None, list[Phrase]] = {}
    for action in default_actions():
        by_object.setdefault(action.object, []).append(action)
    uses = np.bincount(
        [verb_index[action.full_verb] for action in default_actions() if action.object]
    )
    general = [
        at for at in np.flatnonzero(uses >= _GENERAL_VERB).tolist() if verbs[at].name not in _ROUGH
    ]
    gentle = [verb_index[verb] for verb in _GENTLE]

    rows: list[tuple[int, int, Phrase | None]] = [
        (verb_index[a.full_verb], NO_OBJECT, a) for a in by_object[None]
    ]
    things = objects or default_labels(Role.OBJECT)
    for index, thing in enumerate(things):
        entry = default_objects()[index] if objects is None else phrasing.entry(thing)
        if entry is None:
            rows += [(verb, index, None) for verb in (gentle if is_person(thing) else general)]
        else:
            rows += [
                (verb_index[action.full_verb], index, action)
                for action in by_object.get(entry.label.name, ())
            ]

    @cache
    def phrase(index: int) -> Phrase:
        verb, thing, ready = rows[index]
        if ready and (thing == NO_OBJECT or ready.object == things[thing].name):
            return ready
        return phrasing.compose(verbs[verb], things[thing], choose_preposition=False)

    support = np.array([action.support if action else -1 for _, _, action in rows], np.float32)
    return ComposedActions(verbs, np.array([row[:2] for row in rows]), phrase, support)

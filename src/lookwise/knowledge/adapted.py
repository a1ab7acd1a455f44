"""Knowledge from text, revised by counts from a user's own images."""

import numpy as np

from lookwise.core.arrays import Floats, log_sum_exp
from lookwise.core.knowing import Evidence, KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Label
from lookwise.core.meetings import revised_lift
from lookwise.knowledge.image_counts import ImageCounts

# What the text is worth: in images with each label, in images of a scene, and in actions.
_LABELS_OF_TEXT, _SCENES_OF_TEXT, _ACTIONS_OF_TEXT = 2.0, 6.0, 5.0


class Adapted(KnowledgeSource):
    """The text is the prior. A label that the images never name keeps what the text says of it."""

    def __init__(self, text: KnowledgeSource, images: ImageCounts) -> None:
        self._text, self._images = text, images
        self.redundancy = text.redundancy
        self._known = {role: images.candidates(role) for role in Role}

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        """The labels that were seen share out afresh what the text gave them together."""
        prior, known = self._text.log_prior(role, targets), self._known[role]
        if not known:
            return prior
        whole = log_sum_exp(self._text.log_prior(role, known))
        worth = _LABELS_OF_TEXT * len(known)
        counts = self._images.mentions(role, targets) + worth * np.exp(prior - whole)
        return whole + np.log(counts / (self._images.mentions(role, known).sum() + worth))

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        text, known = (
            self._text.log_conditional(relation, given, targets),
            self._known[relation.target],
        )
        if not known or not self._known[relation.given]:
            return text
        met = self._images.images_with(relation, given, targets)
        if relation is Relation.OBJECT_OBJECT:
            lift = text - self._text.log_prior(Role.OBJECT, targets)
            rows, columns = (self._images.companions(labels) for labels in (given, targets))
            expected = np.outer(rows, columns) / max(self._images.companions(known).sum(), 1)
            return revised_lift(met, expected, lift) + self.log_prior(Role.OBJECT, targets)
        totals = self._images.images_with(relation, given, known).sum(axis=1, keepdims=True)
        worth = _ACTIONS_OF_TEXT
        if relation is Relation.OBJECT_SCENE:
            images = self._images.mentions(Role.SCENE, given)[:, None]
            worth = _SCENES_OF_TEXT * np.maximum(totals / np.maximum(images, 1), 1)
        whole = log_sum_exp(self._text.log_conditional(relation, given, known))[:, None]
        revised = whole + np.log((met + worth * np.exp(text - whole)) / (totals + worth))
        return np.where(self._images.mentions(relation.target, targets) > 0, revised, text)

    def presence(self, scenes: Labels, objects: Labels) -> Floats:
        text, is_named = self._text.presence(scenes, objects), self._is_named(objects)
        met = self._images.images_with(Relation.OBJECT_SCENE, scenes, objects)
        images = self._images.mentions(Role.SCENE, scenes)[:, None] * is_named
        return (met + _SCENES_OF_TEXT * text) / (images + _SCENES_OF_TEXT)

    def together(self, objects: Labels) -> Floats:
        seen = self._images.mentions(Role.OBJECT, objects)
        say = np.minimum(seen, seen[:, None])
        say = say / (say + 10)
        return (1 - say) * self._text.together(objects) + say * self._images.together(objects)

    def positions(self, scenes: Labels, objects: Labels) -> Floats:
        return self._images.positions(scenes, objects, self._text.positions(scenes[:1], objects)[0])

    def usage(self, objects: Labels, verbs: Labels) -> Floats:
        ours, theirs = (
            s.log_conditional(Relation.VERB_OBJECT, objects, verbs) for s in (self, self._text)
        )
        return self._text.usage(objects, verbs) + (ours - theirs)[..., None] * (1, 0)

    def mentions(self, role: Role, labels: Labels) -> Floats:
        return self._text.mentions(role, labels) + self._images.mentions(role, labels)

    def candidates(self, role: Role) -> list[Label]:
        lower = self._text.candidates(role)
        listed = {name for label in lower for name in label.names}
        return lower + [label for label in self._known[role] if label.name not in listed]

    def evidence(self, relation: Relation, given: Label, target: Label) -> list[Evidence]:
        return [
            piece
            for s in (self._images, self._text)
            for piece in s.evidence(relation, given, target)
        ]

    def _is_named(self, objects: Labels) -> np.ndarray:
        return self._images.mentions(Role.OBJECT, objects) > 0

"""The default source of a pack: all that it holds, blended."""

from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from lookwise.core.arrays import Floats, log_sum_exp
from lookwise.core.knowing import Evidence, Labels, Relation, Role
from lookwise.core.labels import Label
from lookwise.knowledge.blend_features import PAIR_FEATURES, Side, usage
from lookwise.knowledge.language_models import LANGUAGE_MODELS, TextSource
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import decode_lines
from lookwise.knowledge.vocabularies import default_labels
from lookwise.runtime.checked_files import cached_table

# Syntax says most about verbs, and wide contexts about what is found together.
_VERB_SHARES = {"typedm": 6, "rlda": 2, "window2": 1, "window20": 1, "conceptnet": 1}
_CONTEXT_SHARES = {"typedm": 1, "rlda": 3, "window2": 0.5, "window20": 3, "conceptnet": 1.5}

_LARGE_TABLE = 100_000


class Mixture(TextSource):
    """A weighted mean of the plain models: the blend of a pack that has only counts."""

    redundancy = 0.4

    def __init__(self, mined: Mined, name: str) -> None:
        super().__init__(mined, name)
        self._models = [
            model(mined, key)
            for key, model in LANGUAGE_MODELS.items()
            if key in mined.pack.metadata["sources"]
        ]

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        shares = _VERB_SHARES if relation is Relation.VERB_OBJECT else _CONTEXT_SHARES
        tables = [np.exp(model.log_conditional(relation, given, targets)) for model in self._models]
        return np.log(
            np.average(tables, axis=0, weights=[shares[model.name] for model in self._models])
        )

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        return self._models[0].log_prior(role, targets)

    def usage(self, objects: Labels, verbs: Labels) -> Floats:
        if not all(table in self._mined.pack for table in ("events", "window2", "window20")):
            return super().usage(objects, verbs)
        return usage(Side(self._mined, objects, Role.OBJECT), Side(self._mined, verbs, Role.VERB))

    def evidence(self, relation: Relation, given: Label, target: Label) -> list[Evidence]:
        # A topic is a summary, and there is one for any pair, so it is evidence only by itself.
        counted = [model for model in self._models if model.name != "rlda"] or self._models
        return [found for model in counted for found in model.evidence(relation, given, target)]


class Blend(Mixture):
    """A log-linear model over counts and word vectors, with a few weights for each relation."""

    redundancy = 0.5

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        if relation is Relation.OBJECT_OBJECT:
            # Fitted as a lift over the prior, which needs no sum over all objects.
            return self.pair_scores(relation, given, targets) + self.log_prior(Role.OBJECT, targets)
        totals = self._scene_totals if relation is Relation.OBJECT_SCENE else {}
        if all(label.names in totals for label in given):
            known = np.array([totals[label.names] for label in given], np.float32)
            return self.scores(relation, given, targets) - known[:, None]
        reference = default_labels(relation.target)
        columns = list(dict.fromkeys([*reference, *targets]))
        scores = self.scores(relation, given, columns)
        place = {label: index for index, label in enumerate(columns)}
        total = log_sum_exp(scores[:, : len(reference)])[:, None]
        return scores[:, [place[label] for label in targets]] - total

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        if role is Role.SCENE:
            return super().log_prior(role, targets)
        relation = Relation.OBJECT_OBJECT if role is Role.OBJECT else Relation.VERB_SCENE
        total = self._mined.pack.metadata["blend"][relation.name]["log_total"]
        return self._prior_scores(relation, targets) - float(total)

    def scores(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        """The log conditionals before they are normalised."""
        return self.pair_scores(relation, given, targets) + self._prior_scores(relation, targets)

    @cached_property
    def _scene_totals(self) -> dict[tuple[str, ...], float]:
        """What each default scene's scores sum to, which would take most of a question's time."""
        stored = self._mined.pack["scene_totals"]
        names = (tuple(line.split(",")) for line in decode_lines(stored["names"]))
        return dict(zip(names, stored["totals"].tolist(), strict=True))

    def pair_scores(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        """The part of the scores that depends on both labels. A large table is kept on disk."""
        compute = partial(self._pair_scores, relation, given, targets)
        if len(given) * len(targets) < _LARGE_TABLE:
            return compute()
        pack, labels = (
            self._mined.pack,
            [[label.names for label in side] for side in (given, targets)],
        )
        made_from = [pack.checksums, self._weights(relation, "pair"), relation.name, labels]
        return cached_table(made_from, Path(__file__).parent, compute).reshape(len(given), -1)

    def _pair_scores(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        sides = (
            Side(self._mined, given, relation.given),
            Side(self._mined, targets, relation.target),
        )
        scores = np.zeros((len(given), len(targets)), np.float32)
        for name, weight in self._weights(relation, "pair").items():
            scores += weight * PAIR_FEATURES[name](*sides)
        return scores

    def _prior_scores(self, relation: Relation, targets: Labels) -> Floats:
        side, weights = (
            Side(self._mined, targets, relation.target),
            self._weights(relation, "prior"),
        )
        return np.sum(
            [weight * side.prior_feature(name) for name, weight in weights.items()], axis=0
        )

    def _weights(self, relation: Relation, kind: str) -> Mapping[str, float]:
        return self._mined.pack.metadata["blend"][relation.name][kind]

"""Le et al.'s language models, by the paper's plain recipes."""

from abc import abstractmethod

import numpy as np

from lookwise.core.arrays import Floats, Indices, best_first
from lookwise.core.knowing import Evidence, KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Label
from lookwise.core.tables import LinkedPairs, lmi
from lookwise.core.words import EDGE_RELATIONS, LINK, LINKS
from lookwise.knowledge.lexicon import ANY_LINK, Readings, mix_both
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.topics import TopicModel

# The share of each conditional that goes by the prior, so that nothing has probability 0.
_SMOOTHING = 0.02


class TextSource(KnowledgeSource):
    """A source that reads labels through a pack's lexicon."""

    def __init__(self, mined: Mined, name: str) -> None:
        self.name = name
        self._mined = mined
        self._lexicon = mined.lexicon

    def mentions(self, role: Role, labels: Labels) -> Floats:
        return self._lexicon.readings(labels, role).mentions

    def candidates(self, role: Role) -> list[Label]:
        return self._mined.candidates(role)


class LanguageModel(TextSource):
    """A conditional is a pair's weight over the sum of the weights (eq. 9 and 10)."""

    @abstractmethod
    def weights(self, relation: Relation, given: Indices, targets: Indices, link: int) -> Floats:
        """Non-negative weights of (given terms, target terms); `link` is a verb's preposition."""

    @abstractmethod
    def term_evidence(
        self, relation: Relation, given: int, target: int, link: int
    ) -> list[Evidence]: ...

    def log_conditional(self, relation: Relation, given: Labels, targets: Labels) -> Floats:
        rows = self._lexicon.readings(given, relation.given)
        columns = self._lexicon.readings(targets, relation.target)
        reference = self._mined.reference(relation.target)
        total = self._label_weights(relation, rows, reference).sum(axis=1, keepdims=True)
        share = self._label_weights(relation, rows, columns) / np.where(total > 0, total, 1)
        prior = np.exp(self.log_prior(relation.target, targets))
        return np.log((1 - _SMOOTHING) * share + np.where(total > 0, _SMOOTHING, 1) * prior)

    def log_prior(self, role: Role, targets: Labels) -> Floats:
        total = max(self._mined.reference(role).frequency.sum(), 1)
        return np.log(self._lexicon.readings(targets, role).frequency / total)

    def evidence(self, relation: Relation, given: Label, target: Label) -> list[Evidence]:
        row = self._lexicon.read(given.names, relation.given)
        column = self._lexicon.read(target.names, relation.target)
        found = [
            evidence
            for given_term in row.weights
            for target_term in column.weights
            for evidence in self.term_evidence(relation, given_term, target_term, column.link)
        ]
        return sorted(dict.fromkeys(found), key=lambda evidence: -(evidence.count or 0))

    def _label_weights(self, relation: Relation, given: Readings, targets: Readings) -> Floats:
        """Weights are mixed per mention, so a label does not inherit its head word's frequency."""
        frequencies = self._lexicon.frequencies
        mentions = np.outer(frequencies[given.terms], frequencies[targets.terms])
        table = np.zeros((len(given.frequency), len(targets.frequency)), np.float32)
        for link in np.unique(targets.links).tolist():
            weights = self.weights(relation, given.terms, targets.terms, link) / mentions
            weights[given.terms[:, None] == targets.terms] = 0  # A word is not its own context.
            chosen = targets.links == link
            table[:, chosen] = mix_both(given, targets, weights)[:, chosen]
        return table * targets.frequency


class Window(LanguageModel):
    def weights(self, relation: Relation, given: Indices, targets: Indices, link: int) -> Floats:
        pairs = self._mined.pairs(self.name)
        return lmi(pairs.block(given, targets), pairs.expected(given[:, None], targets))

    def term_evidence(
        self, relation: Relation, given: int, target: int, link: int
    ) -> list[Evidence]:
        count = int(self._mined.pairs(self.name).block(np.array([given]), np.array([target]))[0, 0])
        names = self._lexicon.names
        return [Evidence(self.name, f"{names[target]} near {names[given]}", count)] if count else []


class LinkModel(LanguageModel):
    """A model whose pairs are joined by named links, of which each relation uses some."""

    link_names: tuple[str, ...]

    @abstractmethod
    def table(self) -> tuple[LinkedPairs, np.ndarray, Indices]:
        """The rows, their weights and their counts."""

    @abstractmethod
    def links(self, relation: Relation, link: int) -> list[int]: ...

    def weights(self, relation: Relation, given: Indices, targets: Indices, link: int) -> Floats:
        rows, weights, _ = self.table()
        weights = weights * np.isin(rows.link, self.links(relation, link))
        forward = rows.block(weights, targets, given).T
        return (
            forward
            if relation.target is Role.VERB
            else forward + rows.block(weights, given, targets)
        )

    def term_evidence(
        self, relation: Relation, given: int, target: int, link: int
    ) -> list[Evidence]:
        rows, _, counts = self.table()
        found = rows.between(target, given)
        if relation.target is not Role.VERB:
            found = np.union1d(found, rows.between(given, target))
        names = self._lexicon.names
        return [
            Evidence(
                self.name,
                f"{names[rows.first[at]]} {self.link_names[rows.link[at]]} "
                f"{names[rows.second[at]]}",
                int(counts[at]) or None,
            )
            for at in found[np.isin(rows.link[found], self.links(relation, link))]
        ]


class TypeDm(LinkModel):
    link_names = LINKS

    def table(self) -> tuple[LinkedPairs, np.ndarray, Indices]:
        return self._mined.tuples, self._mined.tuples.score, self._mined.tuples.count

    def links(self, relation: Relation, link: int) -> list[int]:
        if relation is not Relation.VERB_OBJECT:
            return list(LINK.values())
        # What a horse does says nothing of what is done to a horse.
        done_to = [index for name, index in LINK.items() if not name.startswith("sbj")]
        return done_to if link == ANY_LINK else [link]


class ConceptNet(LinkModel):
    link_names = EDGE_RELATIONS

    def table(self) -> tuple[LinkedPairs, np.ndarray, Indices]:
        return self._mined.edges, self._mined.edges.count, self._mined.edges.count

    def links(self, relation: Relation, link: int) -> list[int]:
        return list(range(len(EDGE_RELATIONS)))


class Rlda(LanguageModel):
    def weights(self, relation: Relation, given: Indices, targets: Indices, link: int) -> Floats:
        model = self._model(relation)
        return model.joint(targets, given).T if model else np.zeros((len(given), len(targets)))

    def term_evidence(
        self, relation: Relation, given: int, target: int, link: int
    ) -> list[Evidence]:
        model = self._model(relation)
        if model is None:
            return []
        topic = int(best_first(model.topic_weights(target, given), 1)[0])
        words = " / ".join(
            ", ".join(self._lexicon.names[term] for term, _ in side)
            for side in model.words(topic, 3)
        )
        return [Evidence(self.name, f"topic {topic}: {words}")]

    def _model(self, relation: Relation) -> TopicModel | None:
        """Unparsed text has only the noun-noun model, in which verbs are words like any other."""
        fitting = ["noun_noun"]
        fitting += ["verb_noun"] * (relation.target is Role.VERB)
        fitting += ["verb_object"] * (relation is Relation.VERB_OBJECT)
        sections = [f"rlda/{name}" for name in fitting if f"rlda/{name}" in self._mined.pack]
        return self._mined.topics(sections[-1]) if sections else None


LANGUAGE_MODELS: dict[str, type[LanguageModel]] = {
    "typedm": TypeDm,
    "conceptnet": ConceptNet,
    "window2": Window,
    "window20": Window,
    "rlda": Rlda,
}

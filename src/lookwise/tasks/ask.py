"""`ask`: questions that knowledge answers alone. It needs NumPy, and no model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import compress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core.arrays import Floats, best_first, softmax
from lookwise.core.errors import UsageError
from lookwise.core.knowing import Evidence, KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Label, LabelledImage, parse_labels
from lookwise.core.results import Ranked
from lookwise.knowledge.adapted import Adapted
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Pack, write_pack
from lookwise.knowledge.sources import open_packs, stacked
from lookwise.knowledge.vocabularies import default_scenes, is_used, meaning, spelling
from lookwise.reasoning import context
from lookwise.runtime.files import Paths, as_paths
from lookwise.runtime.label_lists import LabelList, read_candidates, read_labels

MOST_EXPLAINED = 20
# With no list, a common place should beat a rare one that fits as well.
_COMMON_SCENES = 0.25


@dataclass(frozen=True)
class Answer(Ranked):
    evidence: list[Evidence] = field(default_factory=list)

    def to_dict(self, explain: bool) -> dict[str, Any]:
        return {
            name: value for name, value in asdict(self).items() if explain or name != "evidence"
        }


@dataclass(frozen=True)
class Topic:
    """An R-LDA topic: its share of all pairs, and the likeliest words in each place of a pair."""

    share: float
    first: list[Ranked]
    second: list[Ranked]


class Knowledge:
    """Each question returns all its candidates, best first, with probabilities that sum to 1.

    With `explain`, the first 20 answers carry the evidence behind them.
    """

    def __init__(self, source: KnowledgeSource, packs: Sequence[Pack] = ()) -> None:
        self.source = source
        self.packs = list(packs)
        self.origin: tuple[list[str], str | None] | None = None
        """The arguments of `load` that give this knowledge again, if it came from files."""

    @classmethod
    def load(cls, pack: Paths | None = None, prior: str | None = None) -> "Knowledge":
        """Open a pack, or several, each laid over those before it. "default" is the shipped one.

        `prior` names one source in them, such as "typedm", in place of the blend of all.
        """
        paths = as_paths(pack or ())
        packs = open_packs(paths)
        loaded = cls(stacked(packs, prior), packs)
        loaded.origin = [p if p == "default" else os.path.abspath(p) for p in paths], prior
        return loaded

    @classmethod
    def from_images(
        cls, images: Iterable[LabelledImage], out: str | os.PathLike[str] | None = None
    ) -> "Knowledge":
        """Knowledge counted from labelled images. With `out`, it is also written as a pack."""
        sections = count_images(images)
        if out is not None:
            write_pack(Path(out), {"sources": ["images"]}, sections)
        return cls(ImageCounts(sections))

    def with_images(self, images: Iterable[LabelledImage]) -> "Knowledge":
        """This knowledge, moved towards the images' objects, scenes and heights of boxes."""
        return Knowledge(Adapted(self.source, ImageCounts(count_images(images))), self.packs)

    @property
    def collection(self) -> tuple[str, Floats] | None:
        """The embeddings of the photos that `adapt` was given, with their model's name."""
        pack = next((pack for pack in reversed(self.packs) if "photos" in pack), None)
        return (
            (pack.metadata["model"], pack["photos"]["vectors"].astype(np.float32)) if pack else None
        )

    def verbs(
        self,
        object: str | None = None,
        scene: str | None = None,
        among: LabelList | None = None,
        explain: bool = False,
    ) -> list[Answer]:
        """What people do with an object, in a scene, or both."""
        things, places = _at_most_one(object), _at_most_one(scene)
        candidates = self.candidates(Role.VERB, among)
        if among is None:
            candidates = [verb for verb in candidates if is_used(verb, with_object=bool(things))]
        scores = context.verbs_in_context(self.source, candidates, things, places)
        reasons = [(Relation.VERB_OBJECT, things), (Relation.VERB_SCENE, places)]
        return self._answers(candidates, scores, reasons if explain else [])

    def objects(
        self,
        scene: str | None = None,
        near: LabelList = (),
        among: LabelList | None = None,
        explain: bool = False,
    ) -> list[Answer]:
        """Which object to expect in a scene, near other objects, or both."""
        places, others = _at_most_one(scene), read_labels(near)
        candidates = self.candidates(Role.OBJECT, among, leave_out=[*others, *places])
        scores = context.objects_in_context(self.source, candidates, others, places)
        reasons = [(Relation.OBJECT_SCENE, places), (Relation.OBJECT_OBJECT, others)]
        return self._answers(candidates, scores, reasons if explain else [])

    def scenes(
        self,
        seen: LabelList | Mapping[str, float] = (),
        absent: LabelList = (),
        among: LabelList | None = None,
        explain: bool = False,
    ) -> list[Answer]:
        """Which scene this is. `seen` may map each object to the probability that it is there."""
        answers = observations(seen, absent)
        candidates = self.candidates(Role.SCENE, among, leave_out=list(answers))
        scores = self.scene_prior(candidates, among)
        if answers:
            presence = self.source.presence(candidates, list(answers))
            values = np.array(list(answers.values()))
            together = self.source.together(list(answers))
            scores = scores + context.scene_likelihood(presence, values, together)
        shown = [label for label, answer in answers.items() if answer > 0.5]
        return self._answers(
            candidates, scores, [(Relation.OBJECT_SCENE, shown)] if explain else [], True
        )

    def where(
        self,
        object: str,
        among: LabelList | None = None,
        searched: LabelList = (),
        explain: bool = False,
    ) -> list[Answer]:
        """Where to look for an object, among rooms or furniture. Searched places come last."""
        things = _at_most_one(object or "")
        candidates = self.candidates(Role.SCENE, among, leave_out=things)
        if among is None:
            pictures = {scene.label for scene in default_scenes() if not scene.preposition}
            candidates = [place for place in candidates if place not in pictures] or candidates
        was_searched = _among(candidates, read_labels(searched))
        scores = context.places_to_search(
            self.source.presence(candidates, things)[:, 0], was_searched
        )
        scores = scores + self.scene_prior(candidates, among) * ~was_searched
        return self._answers(
            candidates, scores, [(Relation.OBJECT_SCENE, things)] if explain else [], True
        )

    def unknown(self, labels: LabelList) -> list[str]:
        """The nouns that the knowledge never met. Related words, if any, answer for them."""
        nouns = read_labels(labels)
        return [
            noun.text for noun in compress(nouns, self.source.mentions(Role.OBJECT, nouns) == 0)
        ]

    def topics(self, pairs: str = "noun_noun", words: int = 8) -> list[Topic]:
        """The top pack's R-LDA topics for "noun_noun", "verb_noun" or "verb_object" pairs."""
        section = f"rlda/{pairs.replace('-', '_')}"
        texts = [pack for pack in self.packs if "lexicon" in pack]
        if not texts or section not in texts[-1]:
            raise UsageError(f"This pack has no R-LDA topics of {pairs} pairs.")
        mined = Mined(texts[-1])
        model, names = mined.topics(section), mined.lexicon.names
        return [
            Topic(
                float(model.topic_shares[topic]),
                *(
                    [Ranked(names[t], share) for t, share in side]
                    for side in model.words(topic, words)
                ),
            )
            for topic in best_first(model.topic_shares).tolist()
        ]

    def candidates(
        self, role: Role, among: LabelList | None, leave_out: Labels = ()
    ) -> list[Label]:
        """The labels of `among` or, with none, the source's own."""
        if among is not None:
            return read_candidates(among, "candidates")
        candidates = self.source.candidates(role)
        if not candidates:
            raise UsageError(f"This knowledge holds no {role.value}s. Give a list to choose among.")
        return list(compress(candidates, ~_among(candidates, leave_out))) or candidates

    def scene_prior(self, scenes: Labels, among: LabelList | None) -> Floats:
        """Log scores. The scenes of a user's list start equal."""
        if among is not None:
            return np.zeros(len(scenes))
        prior = _COMMON_SCENES * self.source.log_prior(Role.SCENE, scenes)
        return prior - prior.min()

    def _answers(
        self,
        candidates: Labels,
        scores: Floats,
        reasons: Sequence[tuple[Relation, Labels]],
        candidates_are_given: bool = False,
    ) -> list[Answer]:
        probabilities = np.maximum(softmax(scores.astype(np.float64)), 1e-300)
        answers = []
        for rank, index in enumerate(best_first(scores)):
            pairs = [
                (relation, candidates[index], label)
                if candidates_are_given
                else (relation, label, candidates[index])
                for relation, labels in (reasons if rank < MOST_EXPLAINED else ())
                for label in labels
            ]
            evidence = [found for pair in pairs for found in self.source.evidence(*pair)]
            answers.append(Answer(candidates[index].text, float(probabilities[index]), evidence))
        return answers


def as_knowledge(given: Knowledge | Paths | None, prior: str | None) -> Knowledge:
    if not isinstance(given, Knowledge):
        return Knowledge.load(given, prior)
    if prior is not None:
        raise UsageError("With a loaded Knowledge, give `prior` to Knowledge.load.")
    return given


def _at_most_one(text: str | None) -> list[Label]:
    return [] if text is None else [Label.parse(text.strip())]


def _among(candidates: Labels, labels: Labels) -> np.ndarray:
    """Which candidates the labels name: by spelling or, where none matches, by meaning."""
    spellings = [spelling(candidate) for candidate in candidates]
    spelt = {spelling(label) for label in labels}
    meant = {meaning(label) for label in labels if spelling(label) not in spellings}
    pairs = zip(candidates, spellings, strict=True)
    return np.array([text in spelt or meaning(candidate) in meant for candidate, text in pairs])


def observations(seen: LabelList | Mapping[str, float], absent: LabelList) -> dict[Label, float]:
    """One answer for each object, however often and however it is named."""
    if isinstance(seen, Mapping):
        given = [(label, seen[text]) for text in seen for label in parse_labels([text])]
    else:
        given = [(label, 1.0) for label in read_labels(seen)]
    answers: dict[str, tuple[Label, float]] = {}
    for label, answer in given:
        if not (isinstance(answer, Real | np.bool_) and 0 <= float(answer) <= 1):
            raise UsageError(
                f"The probability of {label.text} must be from 0 to 1, not {answer!r}."
            )
        _, earlier = answers.get(meaning(label), (label, 0.0))
        answers[meaning(label)] = label, max(float(answer), earlier)
    for label in read_labels(absent):
        if answers.setdefault(meaning(label), (label, 0.0))[1] > 0:
            raise UsageError(f"{label.text} is given as both seen and absent.")
    return dict(answers.values())

"""Word vectors and priors for the default pack, from pretrained text models and from the counts."""

from collections.abc import Sequence

import numpy as np

from lookwise.core.arrays import Floats, log_sum_exp, unit_length
from lookwise.core.knowing import Role
from lookwise.core.progress import Progress
from lookwise.core.tables import NO_TERM
from lookwise.core.words import EDGE_RELATIONS, LINK, Kind
from lookwise.defaults.corpus_counts import Counted
from lookwise.defaults.text_models import MaskedModel, SentenceModel
from lookwise.defaults.wordnet import ARTIFACT, WordNet
from lookwise.knowledge.blend_features import PLACING_LINKS
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Section
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.prompt_store import PromptStore, TextEncoder
from lookwise.sensors.siglip import Siglip

_MASKED = {
    "next to": "The photo shows the {} next to the <mask>.",
    "holds": "In the {}, you can see the <mask>.",
    "uses": "People often <mask> the {}.",
    "doing to": "A person is <mask> the {}.",
    "doings": "People are <mask> at the {}.",
}
_NEIGHBOURS = 30


class VectorBuilder:
    """Arrays here have a row for each noun, until they are spread over all the terms."""

    def __init__(self, mined: Mined, progress: Progress) -> None:
        self._mined, self._progress = mined, progress
        lexicon = mined.lexicon
        self._nouns, self._verbs = lexicon.of_kind(Kind.NOUN), lexicon.of_kind(Kind.VERB)
        self._names = [lexicon.names[term] for term in self._nouns]
        self._objects, self._scenes = (
            np.searchsorted(self._nouns, mined.reference(role).terms)
            for role in (Role.OBJECT, Role.SCENE)
        )
        self._masked = MaskedModel()
        self._contexts = {name: self._embed(self._masked, text) for name, text in _MASKED.items()}
        self._spaces = {
            "siglip": self._embed(Siglip(), "a photo of a {}."),
            "owlvit": self._embed(OwlVit(), "a photo of a {}"),
            "meaning": self._embed(SentenceModel(), "{}"),
        }
        verbs = [lexicon.names[term] for term in self._verbs]
        meaning = unit_length(self._centred(self._spaces["meaning"]))
        self._words = {
            "noun": self._output_vectors(self._names, meaning),
            "verb": self._output_vectors(verbs, None),
            "gerund": self._output_vectors([lexicon.gerund(verb) for verb in verbs], None),
        }

    def vector_sections(self) -> dict[str, Section]:
        nouns = {
            name: self._reduced(unit_length(self._centred(space)), size)
            for (name, space), size in zip(self._spaces.items(), (192, 128, 64), strict=True)
        }
        verbs = {}
        noun_words = self._centred(self._words["noun"][0])
        both = np.concatenate(
            [self._centred(self._contexts[name]) for name in ("holds", "next to")]
        )
        contexts, nouns["noun"] = _factorised(both, noun_words, 96)
        nouns["holds"], nouns["next to"] = np.split(contexts, 2)
        for context, word in (("uses", "verb"), ("doings", "gerund")):
            outputs = self._words[word][0]
            nouns[context], verbs[word] = _factorised(
                self._centred(self._contexts[context]), outputs - outputs.mean(axis=0), 40
            )
        spread = {name: self._spread(rows, self._nouns) for name, rows in nouns.items()}
        spread |= {name: self._spread(rows, self._verbs) for name, rows in verbs.items()}
        return {f"vectors/{name}": quantised(rows) for name, rows in spread.items()} | {
            "neighbours": self._neighbours()
        }

    def prior_section(self, counted: Counted, wordnet: WordNet) -> Section:
        """Signs that photos often show a thing, or a person doing a verb."""
        mined, size = self._mined, len(counted.terms)
        frequencies = mined.lexicon.frequencies
        tuples, captions, edges = counted.everything.tuples, counted.captions.tuples, mined.edges

        def total(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
            return np.bincount(terms, values, size)

        def filled(context: str, word: str, given: np.ndarray) -> Floats:
            vectors, biases = self._words[word]
            logits = self._contexts[context][given].mean(axis=0) @ vectors.T + biases
            return self._spread(
                (logits - log_sum_exp(logits))[:, None],
                self._nouns if word == "noun" else self._verbs,
            )[:, 0]

        at_location = edges.count * (edges.link == EDGE_RELATIONS.index("AtLocation"))
        heads = [
            term.name if term.name in wordnet.senses else term.name.split()[-1]
            for term in counted.terms
        ]
        priors = {
            "in captions": np.log1p([counted.caption_frequencies[term] for term in counted.terms]),
            "a place in captions": np.log1p(
                total(captions.second, captions.count * np.isin(captions.link, PLACING_LINKS))
            ),
            "a place": np.log(
                (total(tuples.second, tuples.count * np.isin(tuples.link, PLACING_LINKS)) + 2)
                / (frequencies + 20)
            ),
            "an object": np.log(
                (total(tuples.second, tuples.count * (tuples.link == LINK["obj"])) + 2)
                / (frequencies + 20)
            ),
            "found somewhere": np.log1p(total(edges.first, at_location)),
            "artifact": np.array([wordnet.share_in(head, [ARTIFACT]) for head in heads]),
            "seen in scenes": filled("holds", "noun", self._scenes),
            "next to scenes": filled("next to", "noun", self._scenes),
            "being done": filled("doing to", "gerund", self._objects),
            "often done": filled("uses", "verb", self._objects),
            "done in scenes": filled("doings", "gerund", self._scenes),
        }
        for name, space in self._spaces.items():
            unit = unit_length(self._centred(space))
            priors[f"{name} near scenes"] = (
                10
                * self._spread(unit @ unit[self._scenes].mean(axis=0)[:, None], self._nouns)[:, 0]
            )
        return {name: values.astype(np.float16) for name, values in priors.items()}

    def _embed(self, encoder: TextEncoder, template: str) -> Floats:
        sentences = [template.format(name) for name in self._names]
        store = PromptStore(encoder, self._progress, use_shipped=False)
        vectors = store.sentence_vectors(sorted(sentences, key=len))
        return np.array([vectors[sentence] for sentence in sentences], np.float32)

    def _output_vectors(
        self, words: Sequence[str], meaning: Floats | None
    ) -> tuple[Floats, Floats]:
        """A word of several tokens borrows from the nearest of one token, or counts as rare."""
        vectors, biases, is_whole = self._masked.word_vectors(words)
        if meaning is None:
            rare = np.flatnonzero(is_whole)[-300:]
            vectors[~is_whole], biases[~is_whole] = vectors[rare].mean(axis=0), biases[rare].mean()
        else:
            nearest = np.argsort(-(meaning[~is_whole] @ meaning[is_whole].T), axis=1)[:, :5]
            vectors[~is_whole] = vectors[is_whole][nearest].mean(axis=1)
            biases[~is_whole] = biases[is_whole][nearest].mean(axis=1)
        return vectors, biases

    def _centred(self, rows: Floats) -> Floats:
        return rows - rows[self._objects].mean(axis=0)

    def _reduced(self, rows: Floats, size: int) -> Floats:
        everyday = rows[np.concatenate([self._objects, self._scenes])]
        _, axes = np.linalg.eigh(rows.T @ rows + 3 * everyday.T @ everyday)
        return rows @ axes[:, : -size - 1 : -1]

    def _spread(self, rows: Floats, terms: np.ndarray) -> Floats:
        """Other terms get the last row, which is a rare word's."""
        spread = np.tile(rows[-1], (len(self._mined.lexicon.names), 1))
        spread[terms] = rows
        return spread

    def _neighbours(self) -> Section:
        events = self._mined.events("events")
        has_clauses = np.bincount(events.second, events.count, NO_TERM + 1)[self._nouns] >= 8
        looks = unit_length(self._centred(self._spaces["siglip"]))
        similarity = np.where(has_clauses, looks @ looks.T, -1)
        nearest = self._nouns[np.argsort(-similarity, axis=1)[:, :_NEIGHBOURS]]
        return {"terms": self._spread(nearest, self._nouns).astype(np.uint16)}  # type: ignore[arg-type]


def _factorised(left: Floats, right: Floats, size: int) -> tuple[Floats, Floats]:
    """Narrow factors of `left @ right.T`."""
    (left_basis, left_part), (right_basis, right_part) = np.linalg.qr(left), np.linalg.qr(right)
    left_axes, strengths, right_axes = np.linalg.svd(left_part @ right_part.T)
    scale = np.sqrt(strengths[:size])
    return left_basis @ left_axes[:, :size] * scale, right_basis @ right_axes[:size].T * scale


def quantised(rows: Floats) -> Section:
    """Bytes with a step of a quarter of the typical spread, which deflate to about 4 bits."""
    quantum = np.maximum(np.abs(rows).max(axis=0) / 127, np.median(rows.std(axis=0)) / 4).astype(
        np.float32
    )
    return {"steps": np.rint(rows / quantum).astype(np.int8), "quantum": quantum}

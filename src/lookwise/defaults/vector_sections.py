"""Word vectors and priors for the default pack, from pretrained text models and from the counts."""

from collections.abc import Sequence

import numpy as np

from lookwise.core.arrays import Floats, log_sum_exp, softmax, unit_length
from lookwise.core.knowing import Relation, Role
from lookwise.core.labels import Label
from lookwise.core.progress import Progress
from lookwise.core.tables import NO_TERM
from lookwise.core.words import EDGE_RELATIONS, LINK, Kind
from lookwise.defaults.corpus_counts import Counted
from lookwise.defaults.text_models import CausalModel, MaskedModel, SentenceModel, WordPredictor
from lookwise.defaults.wordnet import ARTIFACT, WordNet
from lookwise.knowledge.blend import Blend
from lookwise.knowledge.blend_features import PLACING_LINKS
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Section
from lookwise.knowledge.vocabularies import default_labels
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
_CONTINUED = {
    "shows": "Describing the photo: it shows the {}. There is also a",
    "contains": "The {} contains furniture and objects such as",
}
_DETECTED = "Image of the {}. Objects detected in the image:"
_SPACES = {"siglip": "a photo of a {}.", "owlvit": "a photo of a {}", "meaning": "{}"}
# The two ends of each axis along which things and places sort themselves.
_SETTINGS = {
    "indoors": (
        ("room", "interior", "indoor scene", "ceiling", "inside of a building"),
        ("landscape", "outdoor scene", "sky", "street", "exterior"),
    ),
    "natural": (
        ("wilderness", "nature", "landscape", "forest"),
        ("city", "street", "building", "man-made structure"),
    ),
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
        masked, causal = MaskedModel(), CausalModel()
        self._contexts = {name: self._embed(masked, text) for name, text in _MASKED.items()}
        self._contexts |= {name: self._embed(causal, text) for name, text in _CONTINUED.items()}
        self._detected = self._embed(causal, _DETECTED, [self._names[at] for at in self._scenes])
        self._encoders: dict[str, TextEncoder] = {
            "siglip": Siglip(),
            "owlvit": OwlVit(),
            "meaning": SentenceModel(),
        }
        self._spaces = {
            name: self._embed(self._encoders[name], text) for name, text in _SPACES.items()
        }
        verbs = [lexicon.names[term] for term in self._verbs]
        meaning = unit_length(self._centred(self._spaces["meaning"]))
        self._words = {
            "noun": _output_vectors(masked, self._names, meaning),
            "next noun": _output_vectors(causal, self._names, meaning),
            "verb": _output_vectors(masked, verbs, None),
            "gerund": _output_vectors(masked, [lexicon.gerund(verb) for verb in verbs], None),
        }

    def vector_sections(self) -> dict[str, Section]:
        nouns = {
            name: self._reduced(unit_length(self._centred(space)), size)
            for (name, space), size in zip(self._spaces.items(), (192, 128, 64), strict=True)
        }
        verbs = {}
        nouns |= {name: self._setting(*ends) for name, ends in _SETTINGS.items()}
        for word, names in (("noun", ["holds", "next to"]), ("next noun", list(_CONTINUED))):
            both = np.concatenate([self._centred(self._contexts[name]) for name in names])
            contexts, nouns[word] = _factorised(both, self._centred(self._words[word][0]), 96)
            nouns |= dict(zip(names, np.split(contexts, 2), strict=True))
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

    def places_section(self, blend: Blend) -> Section:
        """Each noun's spread over the default scenes, once the blend can relate the two."""
        nouns = [Label(name, (name,)) for name in self._names]
        lifts = blend.pair_scores(Relation.OBJECT_SCENE, default_labels(Role.SCENE), nouns).T
        roots = np.sqrt(softmax(0.7 * self._centred(lifts)))
        return quantised(self._spread(self._reduced(self._centred(roots), 40), self._nouns))

    def prior_section(self, counted: Counted, wordnet: WordNet) -> Section:
        """Signs that photos often show a thing, or a person doing a verb."""
        mined, size = self._mined, len(counted.terms)
        frequencies = mined.lexicon.frequencies
        tuples, captions, edges = counted.everything.tuples, counted.captions.tuples, mined.edges

        def total(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
            return np.bincount(terms, values, size)

        def filled(contexts: Floats, word: str) -> Floats:
            vectors, biases = self._words[word]
            logits = contexts.mean(axis=0) @ vectors.T + biases
            terms = self._nouns if "noun" in word else self._verbs
            return self._spread((logits - log_sum_exp(logits))[:, None], terms)[:, 0]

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
            "seen in scenes": filled(self._contexts["holds"][self._scenes], "noun"),
            "next to scenes": filled(self._contexts["next to"][self._scenes], "noun"),
            "shown in scenes": filled(self._contexts["shows"][self._scenes], "next noun"),
            "contained in scenes": filled(self._contexts["contains"][self._scenes], "next noun"),
            "detected in scenes": filled(self._detected, "next noun"),
            "being done": filled(self._contexts["doing to"][self._objects], "gerund"),
            "often done": filled(self._contexts["uses"][self._objects], "verb"),
            "done in scenes": filled(self._contexts["doings"][self._scenes], "gerund"),
        }
        for name, space in self._spaces.items():
            unit = unit_length(self._centred(space))
            priors[f"{name} near scenes"] = (
                10
                * self._spread(unit @ unit[self._scenes].mean(axis=0)[:, None], self._nouns)[:, 0]
            )
        return {name: values.astype(np.float16) for name, values in priors.items()}

    def _embed(self, encoder: TextEncoder, template: str, names: Sequence[str] = ()) -> Floats:
        sentences = [template.format(name) for name in names or self._names]
        store = PromptStore(encoder, self._progress, use_shipped=False)
        vectors = store.sentence_vectors(sorted(sentences, key=len))
        return np.array([vectors[sentence] for sentence in sentences], np.float32)

    def _setting(self, one_end: Sequence[str], other_end: Sequence[str]) -> Floats:
        """Where each noun lies between two ends, from -1 to 1, by all three encoders."""
        everyday = np.concatenate([self._objects, self._scenes])

        def standardised(values: Floats) -> Floats:
            return (values - values[everyday].mean()) / values[everyday].std()

        positions = []
        for name, template in _SPACES.items():
            start, end = (
                self._embed(self._encoders[name], template, words).mean(axis=0)
                for words in (one_end, other_end)
            )
            positions.append(standardised(self._spaces[name] @ (start - end)))
        return np.tanh(standardised(np.sum(positions, axis=0)))[:, None]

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


def _output_vectors(
    model: WordPredictor, words: Sequence[str], meaning: Floats | None
) -> tuple[Floats, Floats]:
    """A word of several tokens borrows from the nearest of one token, or counts as rare."""
    vectors, biases, is_whole = model.word_vectors(words)
    if meaning is None:
        lenders = np.flatnonzero(is_whole)[None, -300:]
    else:
        nearest = np.argsort(-(meaning[~is_whole] @ meaning[is_whole].T), axis=1)[:, :5]
        lenders = np.flatnonzero(is_whole)[nearest]
    vectors[~is_whole], biases[~is_whole] = (
        vectors[lenders].mean(axis=1),
        biases[lenders].mean(axis=1),
    )
    return vectors, biases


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

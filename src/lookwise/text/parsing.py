"""A spaCy pipeline's own parse, with the work that changes nothing left out."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, takewhile
from typing import Any

import numpy as np
import spacy
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler, DependencyParser, Lemmatizer
from spacy.tokens import Doc
from thinc.api import NumpyOps

from lookwise.core.errors import SetupError
from lookwise.runtime.garbage import no_collection
from lookwise.text.shard import Shard

# What a rule may read of a token, and what a shard keeps.
_READ = ["ORTH", "NORM", "TAG", "DEP", "POS", "MORPH", "LEMMA"]
_KEPT = ["ORTH", "LEMMA", "POS", "TAG", "DEP"]
_LEXICAL = {*_READ, "TEXT", "LOWER", "IS_SPACE"}
_PARAGRAPHS_AT_ONCE, _MOST_REMEMBERED = 24, 500_000

Token = tuple[int, ...]
Phrase = tuple[Token, ...]


class Pipeline:
    def __init__(self, name: str) -> None:
        try:
            self._nlp = nlp = spacy.load(name, exclude=["ner", "senter"])
        except (OSError, ValueError) as error:
            raise SetupError(f"The parser {name} cannot be loaded: {error}") from error
        parts = [part for _, part in nlp.pipeline]
        last = takewhile(lambda part: isinstance(part, AttributeRuler | Lemmatizer), parts[::-1])
        rules = list(last)[::-1]
        patterns = [
            p for part in rules for rule in getattr(part, "patterns", ()) for p in rule["patterns"]
        ]
        is_local = all(key.upper() in _LEXICAL for p in patterns for token in p for key in token)
        self._rules = rules if is_local else []
        self._models = parts[: len(parts) - len(self._rules)]
        self._in_phrase = Matcher(nlp.vocab)
        self._in_phrase.add(
            "phrase", [[token] for p in patterns if is_local and p[1:] for token in p]
        )
        self._ruled: dict[Phrase, list[list[int]]] = {}
        self._joins: set[Token] = set()
        # NumPy's BLAS multiplies several times as fast as the one that spaCy bundles.
        ops = NumpyOps(use_blis=False)
        for layer in (
            x for part in self._models if hasattr(part, "model") for x in part.model.walk()
        ):
            layer.ops = ops
        for lookups in (part.lookups for part in rules if isinstance(part, Lemmatizer)):
            # It searches these lists of words from end to end.
            index = lookups.get_table("lemma_index", {})
            index.update({kind: frozenset(words) for kind, words in index.items()})

    def annotate(self, paragraphs: Sequence[str]) -> Shard:
        with no_collection():
            documents = list(self._parsed(paragraphs))
        kept = np.concatenate([rows for rows, _ in documents])
        codes, columns = np.unique(kept, return_inverse=True)
        strings = [self._nlp.vocab.strings[code] for code in codes.tolist()]
        offsets = np.concatenate([heads for _, heads in documents])
        heads = offsets.astype(np.int64) + np.arange(len(kept))
        ends = np.cumsum([len(rows) for rows, _ in documents], dtype=np.int32)
        form, lemma, pos, tag, relation = columns.reshape(kept.shape).T.astype(np.int32, order="C")
        return Shard(strings, form, lemma, pos, tag, relation, heads.astype(np.int32), ends)

    def _parsed(self, paragraphs: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        remaining = map(self._nlp.make_doc, paragraphs)
        while batch := list(islice(remaining, _PARAGRAPHS_AT_ONCE)):
            for part in self._models:
                is_parser = isinstance(part, DependencyParser)
                chosen = list(filter(_may_hold_a_link, batch)) if is_parser else batch
                # Components annotate in place.
                list(
                    part.pipe(chosen, batch_size=len(batch))
                    if hasattr(part, "pipe")
                    else map(part, chosen)
                )
            read = [list(map(tuple, doc.to_array(_READ).tolist())) for doc in batch]
            if len(self._ruled) > _MOST_REMEMBERED:
                self._ruled.clear()
            self._remember({(token,) for tokens in read for token in tokens})
            phrased = [list(self._phrases(tokens)) for tokens in read]
            self._remember({phrase for phrases in phrased for phrase in phrases if phrase[1:]})
            for doc, phrases in zip(batch, phrased, strict=True):
                rows = np.array([row for p in phrases for row in self._ruled[p]], np.uint64)
                yield rows.reshape(-1, len(_KEPT)), doc.to_array("HEAD")

    def _phrases(self, tokens: Sequence[Token]) -> Iterator[Phrase]:
        """Each token alone, but for runs that a rule may read together, such as "there is"."""
        for joins, run in groupby(tokens, self._joins.__contains__):
            phrase = tuple(run)
            yield from [phrase] if joins else zip(phrase)

    def _remember(self, phrases: set[Phrase]) -> None:
        """Rules take longer than the parser does, so they run once for each distinct phrase."""
        if not (new := [phrase for phrase in phrases if phrase not in self._ruled]):
            return
        strings = self._nlp.vocab.strings
        gap = (strings.add("¶"),) * 2 + (0, 0, strings["PUNCT"], 0, strings["¶"])
        tokens = [token for phrase in new for token in (*phrase, gap)]
        doc = Doc(self._nlp.vocab, [strings[token[0]] for token in tokens])
        doc.from_array(_READ[1:], np.array(tokens, np.uint64)[:, 1:])
        if len(self._in_phrase):
            self._joins.update(tokens[at] for _, at, _ in self._in_phrase(doc, allow_missing=True))
        for rule in self._rules:
            doc = rule(doc)
        rows = iter(doc.to_array(_KEPT).tolist())
        self._ruled.update({phrase: list(islice(rows, len(phrase) + 1))[:-1] for phrase in new})


def _may_hold_a_link(doc: Any) -> bool:
    """Every link and event needs a verb, or two nouns. Headings and captions often have neither."""
    nouns = 0
    for token in doc:
        nouns += token.tag_.startswith("N")
        if nouns > 1 or not token.tag or token.tag_.startswith(("V", "MD")):
            return True
    return False

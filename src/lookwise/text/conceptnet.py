"""Read ConceptNet's official dump, or a plain table of `relation, start, end`, as counted edges."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np

from lookwise.core.english import verb_stems
from lookwise.core.errors import CorpusError
from lookwise.core.labels import fold
from lookwise.core.tables import Edges
from lookwise.core.words import EDGE_RELATIONS, PREPOSITIONS, Kind, Term
from lookwise.text.annotators import look_up_lemma
from lookwise.text.corpus import CorpusFile
from lookwise.text.terms import FUNCTION_WORDS

Edge = tuple[Term, int, Term]

_RELATION = {name.lower(): index for index, name in enumerate(EDGE_RELATIONS)}
_ENDS_IN_VERB = {_RELATION[name] for name in ("usedfor", "receivesaction", "capableof")}
_BETWEEN_ACTIONS = frozenset(
    "hassubevent hasfirstsubevent haslastsubevent hasprerequisite motivatedbygoal causes".split()
)


def read_edges(file: CorpusFile) -> Counter[Edge]:
    """Edges between nouns, and from verbs to the nouns they go with. Weights are not used."""
    edges = Counter(edge for row in _english_rows(file) for edge in _edges(*row))
    if not edges:
        raise CorpusError(f"{file.path} holds no English ConceptNet edge of a useful relation.")
    return edges


def edge_table(edges: Counter[Edge], vocabulary: Iterable[Term]) -> Edges:
    index: dict[Term, int] = {}
    for number, term in enumerate(vocabulary):
        index |= {
            Term(term.name, kind): number for kind in (Kind.NOUN, Kind.VERB) if kind & term.kind
        }
    rows = sorted(_known(edges, index))
    first, link, second, count = np.array(rows, np.uint32).reshape(-1, 4).T
    return Edges(first.astype(np.uint16), link.astype(np.uint8), second.astype(np.uint16), count)


def _known(edges: Counter[Edge], index: Mapping[Term, int]) -> Iterator[tuple[int, int, int, int]]:
    for (first, link, second), count in edges.items():
        if first in index and second in index:
            yield index[first], link, index[second], count


def _english_rows(file: CorpusFile) -> Iterator[tuple[str, list[str], list[str]]]:
    with file.open() as lines:
        first = next((line for line in lines if line.strip()), "")
        rows: Iterable[list[str]] = (
            (line.rstrip("\n").split("\t") for line in chain([first], lines))
            if "\t" in first
            else csv.reader(chain([first], lines), delimiter=max(",;", key=first.count))
        )
        for row in rows:
            fields = [field.strip().strip('"') for field in row]
            fields = fields[1:4] if fields and fields[0].startswith("/a/") else fields[:3]
            if len(fields) == 3 and (start := _words(fields[1])) and (end := _words(fields[2])):
                yield fields[0].removeprefix("/r/").replace("_", "").lower(), start, end


def _words(concept: str) -> list[str]:
    if concept.startswith("/"):
        concept = concept.split("/")[3] if concept.startswith("/c/en/") else ""
    words = fold(concept.replace("_", " ").lower()).split()
    return [word for word in words if word not in FUNCTION_WORDS or word in PREPOSITIONS]


def _edges(relation_name: str, start: list[str], end: list[str]) -> Iterator[Edge]:
    relation = _RELATION.get(relation_name)
    if relation is not None:
        yield _noun(start), relation, _noun(end)
    if relation in _ENDS_IN_VERB:
        yield _verb(end), relation, _noun(start)
    if relation == _RELATION["relatedto"] and len(start) == len(end) == 1:
        yield _verb(start), relation, _noun(end)
        yield _verb(end), relation, _noun(start)
    # A concept such as "ride horse" says by itself that the two go together.
    phrases = (
        [start, end] if relation_name in _BETWEEN_ACTIONS else [end] * (relation in _ENDS_IN_VERB)
    )
    for phrase in phrases:
        if noun := [word for word in phrase[1:] if word not in PREPOSITIONS]:
            yield _verb(phrase), _RELATION["phrase"], _noun(noun)


def _noun(words: list[str]) -> Term:
    words = words[1:] if len(words) > 1 and words[0] in PREPOSITIONS else words
    last = words[-1]
    # The table would also turn the nouns "building" and "saw" into verbs.
    singular = look_up_lemma(last) if last.endswith(("s", "eeth", "eet")) else last
    return Term(" ".join([*words[:-1], singular]), Kind.NOUN)


def _verb(words: list[str]) -> Term:
    # The table keeps "frying" and "building", which are more often nouns.
    lemma = look_up_lemma(words[0])
    return Term(verb_stems(lemma)[0], Kind.VERB)

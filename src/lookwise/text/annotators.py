"""Turn a chunk of paragraphs into a shard: by a parser, by a look-up table, or from its rows."""

import importlib.metadata
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Protocol

import numpy as np

from lookwise.core.english import looks_plural, singulars
from lookwise.core.errors import CorpusError, SetupError
from lookwise.runtime.files import PACKAGE_DATA
from lookwise.text.shard import Shard, Token

if TYPE_CHECKING:
    from lookwise.text.parsing import Pipeline

DEFAULT_PARSER = "en_core_web_sm"
LEMMA_TABLE = PACKAGE_DATA / "lemmas.tsv"


class Annotator(Protocol):
    @property
    def identity(self) -> str:
        """Changes whenever the same text could give another shard."""
        ...

    def annotate(self, paragraphs: Sequence[str]) -> Shard: ...


@dataclass(frozen=True)
class Parser:
    """A spaCy pipeline, by package name or folder."""

    name: str
    identity: str

    @classmethod
    def find(cls, name: str) -> "Parser":
        try:
            importlib.metadata.version("spacy")
            if (Path(name) / "meta.json").is_file():
                meta = json.loads((Path(name) / "meta.json").read_text(encoding="utf-8"))
                return cls(name, f"{meta['lang']}_{meta['name']}-{meta['version']}")
            return cls(name, f"{name}-{importlib.metadata.version(name)}")
        except importlib.metadata.PackageNotFoundError as error:
            raise SetupError(
                f"The parser {name} is not installed. Install the `parse` extra and run "
                f"`python -m spacy download {DEFAULT_PARSER}`, or give its folder with --parser. "
                "Without a parser, --methods window2,window20,rlda still works."
            ) from error

    def annotate(self, paragraphs: Sequence[str]) -> Shard:
        with _PARSING:
            return _pipeline(self.name).annotate(paragraphs)


# A pipeline keeps a batch's vectors between its components, so a worker's threads take turns.
_PARSING = Lock()


@cache
def _pipeline(name: str) -> "Pipeline":
    from lookwise.text.parsing import Pipeline

    return Pipeline(name)


class LookUp:
    """Lemmas from a table. A token's head is the first of its sentence; no more is known."""

    identity = "look-up-1"
    _TOKEN = re.compile(r"\w+|\n|[.!?](?= )")

    def annotate(self, paragraphs: Sequence[str]) -> Shard:
        index: defaultdict[str, int] = defaultdict(count().__next__)
        unknown, paragraph_end, *_ = (index[text] for text in ("", "\n", ".", "!", "?"))
        tokens = self._TOKEN.findall("\n".join(paragraphs).lower() + "\n")
        forms = np.fromiter(map(index.__getitem__, tokens), np.int32, len(tokens))
        lemma_of = np.array([index[look_up_lemma(text)] for text in list(index)], np.int32)

        is_word = forms > index["?"]
        words_before = np.cumsum(is_word, dtype=np.int32)
        head = np.maximum.accumulate(np.where(is_word, 0, words_before))[is_word]
        form = forms[is_word]
        blank = np.full_like(form, unknown)
        strings = [text.strip() for text in index]
        ends = words_before[forms == paragraph_end]
        return Shard(strings, form, lemma_of[form], blank, blank, blank, head, ends)


@cache
def _lemma_table() -> dict[str, str]:
    return dict(line.split("\t") for line in LEMMA_TABLE.read_text(encoding="utf-8").splitlines())


@lru_cache(maxsize=2**19)
def look_up_lemma(word: str) -> str:
    """The parser's usual lemma for a word. One that it never met may still be a regular plural."""
    if word in _lemma_table():
        return _lemma_table()[word]
    return singulars(word)[0] if len(word) > 3 and looks_plural(word) else word


class Rows:
    """Text that is already parsed: CoNLL-U, or ukWaC's six columns."""

    identity = "rows-1"

    def annotate(self, paragraphs: Sequence[str]) -> Shard:
        return Shard.from_paragraphs(_row_tokens(paragraph) for paragraph in paragraphs)


def _row_tokens(paragraph: str) -> list[Token]:
    tokens = list(_tokens_of(paragraph))
    # A cut-off sentence can point at a head that is not there.
    return [
        token if 0 <= position + token.head_offset < len(tokens) else token._replace(head_offset=0)
        for position, token in enumerate(tokens)
    ]


def _tokens_of(paragraph: str) -> Iterator[Token]:
    for row in paragraph.split("\n"):
        fields = row.split("\t")
        if len(fields) == 10:
            position, form, lemma, pos, tag, _, head, relation, _, _ = fields
            if not position.isdecimal():
                continue  # A range of tokens, or an empty node.
        elif len(fields) == 6:
            form, lemma, tag, position, head, relation = fields
            pos, tag, relation = _from_treetagger(tag, relation)
        else:
            raise CorpusError(f"The row {row[:80]!r} has {len(fields)} columns, not 6 or 10.")
        if not (position.isdecimal() and head.isdecimal()):
            raise CorpusError(f"The row {row[:80]!r} has no number for its position or head.")
        offset = int(head) - int(position) if int(head) else 0
        yield Token(
            form, form if lemma in ("_", "<unknown>") else lemma, pos, tag, relation, offset
        )


_POS_BY_TAG = {
    "NNP": "PROPN",
    "NP": "PROPN",
    "NN": "NOUN",
    "VV": "VERB",
    "VH": "VERB",
    "VB": "VERB",
}
_MODIFIER_BY_TAG = {"DT": "det", "PP$": "poss", "PRP$": "poss", "JJ": "amod", "NN": "compound"}
_MALT_RELATIONS = {"SBJ": "nsubj", "PMOD": "pobj", "COORD": "conj", "PRD": "attr", "OPRD": "xcomp"}


@cache
def _from_treetagger(tag: str, relation: str) -> tuple[str, str, str]:
    """ukWaC's tag and relation as a part of speech, a Penn tag and a spaCy relation."""
    pos = next((pos for start, pos in _POS_BY_TAG.items() if tag.startswith(start)), "X")
    if tag == "SENT" or not tag[:1].isalpha():
        pos = "PUNCT"
    if relation == "NMOD":
        modifier = (name for start, name in _MODIFIER_BY_TAG.items() if tag.startswith(start))
        relation = next(modifier, "acl" if pos == "VERB" else "prep")
    return pos, re.sub("^V[VH]", "VB", tag), _MALT_RELATIONS.get(relation, relation.lower())

"""Two passes over corpora: annotate and tally words, then count pairs of the chosen terms."""

import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from lookwise.core.arrays import Indices
from lookwise.core.progress import Progress
from lookwise.core.tables import Events, PairCounts, Tuples
from lookwise.core.words import Term
from lookwise.runtime.executors import Pool
from lookwise.runtime.files import atomic_path, cache_folder
from lookwise.text import tuples
from lookwise.text.annotators import Annotator, Rows
from lookwise.text.chunks import chunk_key, chunked
from lookwise.text.corpus import CorpusFile, Format
from lookwise.text.shard import Shard
from lookwise.text.syntax import Keys, Syntax
from lookwise.text.terms import Terms
from lookwise.text.windows import count_windows

WINDOWS = {"window2": 2, "window20": 20, "sentence": 100}
"""The widths of the pair tables. `sentence` also stops at a sentence's end."""

_MOST_TALLIED_TERMS = 2_000_000


@dataclass
class Tally:
    """What the first pass learns."""

    shards: list[Path] = field(default_factory=list)
    words: int = 0
    frequencies: Counter[Term] = field(default_factory=Counter)
    inflections: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    @classmethod
    def sum(cls, parts: Iterable["Tally"]) -> "Tally":
        total = cls()
        for part in parts:
            total.add(part)
        return total

    def add(self, other: "Tally") -> None:
        self.shards += other.shards
        self.words += other.words
        self.frequencies.update(other.frequencies)
        self.inflections.update(other.inflections)
        if len(self.frequencies) > _MOST_TALLIED_TERMS:
            # Web text has no end of typos. What is dropped is far too rare for any vocabulary.
            self.frequencies = Counter(dict(self.frequencies.most_common(_MOST_TALLIED_TERMS // 2)))


@dataclass(frozen=True)
class Counts:
    pairs: dict[str, PairCounts]
    tuples: Tuples
    events: Events


def tally_corpus(
    file: CorpusFile,
    annotator: Annotator,
    units: Collection[str],
    pool: Pool,
    progress: Progress,
) -> Tally:
    """Annotate what has no shard on disk yet, so that a second run goes on from the first."""
    tally = Tally()
    if file.format is Format.TUPLES:
        for first, _, second, _ in tuples.scored_rows(file):
            tally.frequencies.update((first, second))
        return tally
    if file.format in (Format.CONLLU, Format.COLUMNS):
        annotator = Rows()
    folder = cache_folder("shards")

    def chunks() -> Iterator[tuple[Path, list[str], bytes]]:
        for chunk in chunked(file.paragraphs()):
            path = folder / f"{chunk_key(chunk, annotator.identity)}.npz"
            yield path, chunk, path.read_bytes() if path.is_file() else b""

    # Shards travel as bytes, so workers need no disk in common.
    for part, annotated in pool.map(partial(_tally_chunk, annotator, units), chunks()):
        if annotated:
            with atomic_path(part.shards[0]) as temporary:
                temporary.write_bytes(annotated)
        tally.add(part)
        progress(f"Words of {file.path.name}", tally.words, None)
    return tally


def _tally_chunk(
    annotator: Annotator, units: Collection[str], job: tuple[Path, list[str], bytes]
) -> tuple[Tally, bytes]:
    """With the shard, if the one that came with the chunk was missing or damaged."""
    (path, chunk, cached), annotated = job, b""
    try:
        shard = Shard.from_bytes(cached)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        shard = annotator.annotate(chunk)
        annotated = shard.to_bytes()
    terms = Terms(shard, units)
    return Tally(
        [path], int(terms.is_word.sum()), terms.frequencies(), terms.inflections()
    ), annotated


@dataclass(frozen=True)
class _Encoded:
    """One shard's words as term indices, where its paragraphs and sentences end, and its keys."""

    ids: Indices
    paragraph_ends: Indices
    sentence_ends: Indices
    tuple_keys: Keys
    event_keys: Keys


def count_pairs(
    shards: Sequence[Path],
    vocabulary: Sequence[Term],
    units: Collection[str],
    windows: Collection[str],
    with_syntax: bool,
    pool: Pool,
    progress: Progress,
) -> Counts:
    """`vocabulary` is best in order of falling frequency."""
    tuple_keys, event_keys = tuples.KeyCounter(), tuples.KeyCounter()
    # Plain tuples cross to the workers many times faster than named ones that hold an enum.
    index = {(term.name, int(term.kind)): number for number, term in enumerate(vocabulary)}
    encoded = pool.map(partial(_encode, index, units, with_syntax), map(Path.read_bytes, shards))
    cache_folder("scratch").mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryFile(dir=cache_folder("scratch")) as ids,
        tempfile.TemporaryFile(dir=cache_folder("scratch")) as paragraph_ends,
        tempfile.TemporaryFile(dir=cache_folder("scratch")) as sentence_ends,
    ):
        words = 0
        for done, part in enumerate(_after_empty_start(encoded)):
            part.ids.astype(np.int32).tofile(ids)
            (part.paragraph_ends.astype(np.int64) + words).tofile(paragraph_ends)
            (part.sentence_ends.astype(np.int64) + words).tofile(sentence_ends)
            words += len(part.ids)
            tuple_keys.add(part.tuple_keys)
            event_keys.add(part.event_keys)
            progress("Reading shards", done, len(shards))
        pairs = {}
        for done, name in enumerate(windows, 1):
            ends = sentence_ends if name == "sentence" else paragraph_ends
            stream, stops = np.memmap(ids, np.int32, "r"), np.memmap(ends, np.int64, "r")
            pairs[name] = count_windows(stream, stops, len(vocabulary), WINDOWS[name])
            progress("Counting windows", done, len(windows))
    return Counts(pairs, tuples.typedm(*tuple_keys.totals()), tuples.events(*event_keys.totals()))


def _after_empty_start(parts: Iterator[_Encoded]) -> Iterator[_Encoded]:
    """An empty file cannot be memory-mapped, so the stream opens with a paragraph of no term."""
    no_keys = np.empty(0, np.uint64)
    yield _Encoded(np.array([-1]), np.array([1]), np.array([1]), no_keys, no_keys)
    yield from parts


def _encode(
    vocabulary: Mapping[tuple[str, int], int],
    units: Collection[str],
    with_syntax: bool,
    shard: bytes,
) -> _Encoded:
    terms = Terms(Shard.from_bytes(shard), units)
    ids = terms.ids(vocabulary)
    words_before = np.append(0, np.cumsum(terms.is_word))
    keys = [np.empty(0, np.uint64)] * 2
    if with_syntax and not terms.has("relation", "").all():
        syntax = Syntax(terms, ids)
        keys = [syntax.tuple_keys(), syntax.event_keys()]
    return _Encoded(
        ids[terms.is_word].astype(np.int32),
        words_before[terms.shard.paragraph_ends],
        words_before[terms.sentence_ends()],
        *keys,
    )

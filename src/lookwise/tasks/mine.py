"""`mine`: corpora in, a pack out."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lookwise.core.arrays import Indices
from lookwise.core.english import looks_plural, singulars
from lookwise.core.errors import CorpusError, SetupError, UsageError
from lookwise.core.labels import Label, fold
from lookwise.core.progress import Progress, no_progress
from lookwise.core.tables import MOST_TERMS, PairCounts
from lookwise.core.words import LINK, Kind, Term
from lookwise.knowledge.lexicon import Lexicon
from lookwise.knowledge.pack import Section, write_pack
from lookwise.knowledge.topic_fitting import SWEEPS, Estimator, fit_topics
from lookwise.knowledge.vocabularies import default_names
from lookwise.runtime.executors import cluster_pool, core_count, process_pool
from lookwise.runtime.files import Paths, as_paths
from lookwise.runtime.label_lists import LabelList, read_labels
from lookwise.text.annotators import DEFAULT_PARSER, Annotator, LookUp, Parser
from lookwise.text.conceptnet import Edge, edge_table, read_edges
from lookwise.text.corpus import CorpusFile, Format, corpus_files
from lookwise.text.counting import Counts, Tally, count_pairs, tally_corpus
from lookwise.text.tuples import with_scored_rows

METHODS = ("window2", "window20", "typedm", "rlda")
MOST_TOPICS = 2000
_MOST_PAIRS = 8_000_000


@dataclass(frozen=True)
class MiningSummary:
    path: Path
    words: int
    terms: int
    sources: list[str]
    parser: str | None
    missing_labels: list[str]


def mine(
    corpora: Paths = (),
    out: str | os.PathLike[str] = "knowledge.pack",
    *,
    methods: str | Iterable[str] | None = None,
    conceptnet: Paths = (),
    parser: str | os.PathLike[str] | Literal[False] | None = None,
    labels: LabelList = (),
    vocabulary: int = 30_000,
    topics: int = 100,
    estimator: Estimator = "em",
    seed: int = 0,
    licence: str | None = None,
    cluster: str | None = None,
    progress: Progress = no_progress,
) -> MiningSummary:
    """Count how verbs and nouns go together in `corpora`, and write the pack `out`.

    Without `methods`, it mines every model that it can. `parser` is a spaCy pipeline's name or
    folder, or False for none. `labels` are names to keep whole, such as "torque wrench".
    """
    files, edge_files = corpus_files(as_paths(corpora)), corpus_files(as_paths(conceptnet))
    wanted = _methods(methods)
    _check(Path(out), [*files, *edge_files], vocabulary, topics, estimator, seed)
    annotator = _annotator(parser, files, wanted, required=methods is not None)
    own_names = {label.text: _spellings(label) for label in read_labels(labels)}
    kept_names = default_names().union(*own_names.values())
    units = {name for name in kept_names if " " in name}
    edges = sum((read_edges(file) for file in edge_files), Counter[Edge]())

    is_small = sum(file.path.stat().st_size for file in files) < 300_000
    with (
        cluster_pool(cluster) if cluster else process_pool(1 if is_small else core_count()) as pool
    ):
        tallies = [tally_corpus(file, annotator, units, pool, progress) for file in files]
        tally = Tally.sum(tallies)
        terms = _choose_terms(tally.frequencies, edges, kept_names, vocabulary)
        if not terms:
            raise CorpusError("The corpus is empty, or has no English noun or verb in it.")
        windows = [name for name in wanted if name.startswith("window")] + ["sentence"] * (
            "rlda" in wanted
        )
        counts = count_pairs(
            tally.shards,
            terms,
            units,
            windows,
            "typedm" in wanted or "rlda" in wanted,
            pool,
            progress,
        )

    sections = _count_sections(counts, wanted, files, terms)
    if "rlda" in wanted:
        sections |= topic_sections(counts, terms, topics, estimator, seed, progress)
    if len(edge_rows := edge_table(edges, terms)):
        sections["conceptnet"] = edge_rows.to_arrays()
    sources = [
        name
        for name in (*METHODS, "conceptnet")
        if any(s.startswith(f"{name}/") or s == name for s in sections)
    ]
    if not sources:
        raise CorpusError("The corpus has no usable pair of words, so no pack was written.")

    parser_name = annotator.identity if isinstance(annotator, Parser) else None
    metadata = {
        "sources": sources,
        "corpora": describe_corpora(files, tallies, dict.fromkeys(files, licence)),
        "conceptnet": [file.path.name for file in edge_files],
        "settings": {"parser": parser_name, "topics": topics, "estimator": estimator, "seed": seed},
    }
    lexicon = Lexicon.build(terms, tally.frequencies, tally.inflections)
    write_pack(Path(out), metadata, {"lexicon": lexicon, **sections})
    counted = {term.name for term in terms}
    missing = [text for text, names in own_names.items() if counted.isdisjoint(names)]
    return MiningSummary(Path(out), tally.words, len(terms), sources, parser_name, missing)


def _spellings(label: Label) -> set[str]:
    names = [fold(name) for name in label.names]
    return {singulars(name)[0] if looks_plural(name) else name for name in names}


def describe_corpora(
    files: Sequence[CorpusFile], tallies: Sequence[Tally], licences: Mapping[CorpusFile, str | None]
) -> list[dict[str, Any]]:
    return [
        {"name": file.path.name, "words": tally.words, "licence": licences[file]}
        for file, tally in zip(files, tallies, strict=True)
    ]


def _methods(methods: str | Iterable[str] | None) -> list[str]:
    given = (
        METHODS if methods is None else methods.split(",") if isinstance(methods, str) else methods
    )
    names = {name.strip().lower().replace("-", "") for name in given}
    if not names or names - set(METHODS):
        raise UsageError(
            f"The methods are {', '.join(METHODS)}; {methods!r} is not a list of them."
        )
    return [name for name in METHODS if name in names]


def _check(
    out: Path, inputs: Sequence[CorpusFile], vocabulary: int, topics: int, estimator: str, seed: int
) -> None:
    if not inputs:
        raise CorpusError("There is no corpus file to mine.")
    if out.is_dir() or any(out.resolve() == file.path.resolve() for file in inputs):
        raise UsageError(f"{out} is a folder or one of the inputs. Name another file for the pack.")
    if out.is_file() and out.suffix != ".pack" and out.stat().st_size:
        raise UsageError(f"{out} exists and is not a .pack file, so it will not be replaced.")
    if not 2 <= vocabulary <= MOST_TERMS:
        raise UsageError(f"The vocabulary holds from 2 to {MOST_TERMS:,} terms.")
    if not 1 <= topics <= MOST_TOPICS:
        raise UsageError(f"R-LDA takes from 1 to {MOST_TOPICS:,} topics.")
    if estimator not in SWEEPS or not 0 <= seed < 2**63:
        raise UsageError("The estimator is em or gibbs, and the seed a whole number from 0.")


def _annotator(
    parser: str | os.PathLike[str] | Literal[False] | None,
    files: Sequence[CorpusFile],
    methods: Collection[str],
    required: bool,
) -> Annotator:
    """A parser is used when it is named, or when a model gains by it and it is installed."""
    if all(file.format not in (Format.TEXT, Format.JSON_LINES) for file in files):
        return LookUp()
    is_needed = required and "typedm" in methods
    if parser is False and is_needed:
        raise UsageError("TypeDM needs a parser, or text that is already parsed.")
    if parser is False or (parser is None and not {"typedm", "rlda"} & set(methods)):
        return LookUp()
    try:
        return Parser.find(os.fspath(parser or DEFAULT_PARSER))
    except SetupError:
        if parser or is_needed:
            raise
        return LookUp()


def _choose_terms(
    frequencies: Counter[Term], edges: Counter[Edge], kept_names: Collection[str], most: int
) -> list[Term]:
    """The most frequent terms, with room kept for labels. ConceptNet's own fill what is left."""
    degrees = Counter(term for first, _, second in edges for term in (first, second))
    extra = {
        term
        for term, degree in degrees.items()
        if (degree > 1 or " " not in term.name) and Term(term.name, Kind.EITHER) not in frequencies
    }

    def rank(term: Term) -> tuple[int, int, Term]:
        return -frequencies[term], -degrees[term], term

    ordered = sorted(frequencies.keys() | extra, key=lambda t: (t.name not in kept_names, rank(t)))
    return sorted(ordered[:most], key=rank)


def _count_sections(
    counts: Counts, methods: Collection[str], files: Sequence[CorpusFile], terms: Sequence[Term]
) -> dict[str, Section]:
    sections: dict[str, Section] = {
        name: pairs.commonest(_MOST_PAIRS).to_arrays()
        for name, pairs in counts.pairs.items()
        if name in methods and len(pairs.counts)
    }
    if "typedm" in methods:
        tuples = counts.tuples
        for file in files:
            if file.format is Format.TUPLES:
                tuples = with_scored_rows(tuples, file, {term: n for n, term in enumerate(terms)})
        if len(tuples):
            sections["typedm"] = tuples.strongest(tuples.score, _MOST_PAIRS // 2).to_arrays()
        if len(events := counts.events):
            sections["events"] = events.strongest(events.count, _MOST_PAIRS // 2).to_arrays()
    return sections


def topic_sections(
    counts: Counts,
    terms: Sequence[Term],
    topics: int,
    estimator: Estimator,
    seed: int,
    progress: Progress,
) -> dict[str, Section]:
    """R-LDA on the paper's three kinds of pair, as far as the text has them."""

    def fit(named: tuple[str, list[Indices]]) -> tuple[str, Section]:
        name, (firsts, seconds, numbers) = named
        return f"rlda/{name}", fit_topics(
            firsts, seconds, numbers, topics, estimator, seed=seed
        ).to_arrays()

    pair_sets = [named for named in _pair_sets(counts, terms) if len(named[1][0])]
    sections = {}
    with ThreadPoolExecutor(core_count()) as pool:
        for name, arrays in pool.map(fit, pair_sets):
            sections[name] = arrays
            progress("Fitting topics", len(sections), len(pair_sets))
    return sections


def _pair_sets(counts: Counts, terms: Sequence[Term]) -> Iterator[tuple[str, list[Indices]]]:
    kinds = np.array([term.kind for term in terms], np.uint8)
    is_noun, is_verb = (kinds & Kind.NOUN) > 0, kinds == Kind.VERB
    yield "noun_noun", _ordered_pairs(counts.pairs["sentence"], is_noun, is_noun)
    yield "verb_noun", _ordered_pairs(counts.pairs["sentence"], is_verb, is_noun)
    objects = counts.tuples.where(np.isin(counts.tuples.link, [LINK["obj"], LINK["iobj"]]))
    yield "verb_object", [objects.first, objects.second, objects.count]


def _ordered_pairs(pairs: PairCounts, is_first: np.ndarray, is_second: np.ndarray) -> list[Indices]:
    parts = []
    for rows, columns, numbers in pairs.entries():
        for firsts, seconds in (
            (rows.astype(np.uint16), columns),
            (columns, rows.astype(np.uint16)),
        ):
            chosen = is_first[firsts] & is_second[seconds] & (firsts != seconds)
            parts.append((firsts[chosen], seconds[chosen], numbers[chosen]))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]

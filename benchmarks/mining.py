"""R-LDA at the paper's size, and extraction: python benchmarks/mining.py DATA [PART...]

It needs the `benchmarks` extra and the parser. speed.py runs the timings that are here.
"""

import argparse
import csv
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from timing import Line, alone, beside, run_python, timed

from lookwise.core.words import LINK, Term
from lookwise.knowledge.topic_fitting import fit_topics
from lookwise.knowledge.topics import TopicModel
from lookwise.runtime.executors import core_count
from lookwise.text.annotators import DEFAULT_PARSER, Parser, Rows
from lookwise.text.corpus import CorpusFile, corpus_files
from lookwise.text.shard import Shard, Token
from lookwise.text.syntax import Syntax, split_keys
from lookwise.text.terms import Terms
from lookwise.text.windows import count_windows

TOPICS, VOCABULARY, WIDTH = 100, 30_000, 20


def perplexity(
    noun_given_verb: np.ndarray, verbs: np.ndarray, nouns: np.ndarray, counts: np.ndarray
) -> float:
    return float(np.exp(-np.average(np.log(noun_given_verb[verbs, nouns]), weights=counts)))


def rlda(data: Path) -> Iterator[Line]:
    import tomotopy

    with CorpusFile(data / "text/reference/bnc_verb_noun.tsv.zst").open() as file:
        pairs = Counter[tuple[str, str]]()
        for row in csv.DictReader(file, delimiter="\t"):
            pairs[row["verb"], row["noun"]] += int(row["f"]) * (row["rel"] == "obj")
    keys, counts = zip(*sorted((+pairs).items()), strict=True)
    verbs, nouns = (np.unique(words, return_inverse=True)[1] for words in zip(*keys, strict=True))
    held = np.random.default_rng(0).binomial(counts, 0.1)
    train = np.array(counts) - held
    held *= (np.bincount(verbs, train)[verbs] > 0) & (np.bincount(nouns, train)[nouns] > 0)
    seen, test = train > 0, (verbs[held > 0], nouns[held > 0], held[held > 0])

    peer, documents = tomotopy.LDAModel(k=TOPICS, seed=0), np.unique(verbs[seen])
    for verb in documents:
        peer.add_doc(np.repeat(nouns[verbs == verb], train[verbs == verb]).astype(str).tolist())
    peer.train(0, workers=2)
    _, peer_seconds = timed(partial(peer.train, 200, workers=2))
    table = np.zeros((verbs.max() + 1, nouns.max() + 1))
    topics = np.array([peer.get_topic_word_dist(topic) for topic in range(TOPICS)])
    table[np.ix_(documents, [int(word) for word in peer.used_vocabs])] = (
        np.array([d.get_topic_dist() for d in peer.docs]) @ topics
    )
    target = perplexity(table, *test)

    def ours(estimator: Any, sweeps: int) -> tuple[float, float]:
        fit = partial(fit_topics, verbs[seen], nouns[seen], train[seen], TOPICS, estimator)
        fit(1)  # Loads the compiled code.
        model: TopicModel
        model, seconds = timed(partial(fit, sweeps))
        joint = model.joint(np.arange(verbs.max() + 1), np.arange(nouns.max() + 1))
        return perplexity(joint / joint.sum(axis=1, keepdims=True), *test), seconds

    for sweeps in range(8, 62, 2):
        reached, seconds = ours("em", sweeps)
        if reached <= target:
            break
    theirs = f"tomotopy, 200 sweeps on 2 threads, perplexity {target:.0f}"
    yield beside(
        f"R-LDA by EM, {sweeps} sweeps, perplexity {reached:.0f}", seconds, peer_seconds, theirs
    )
    reached, seconds = ours("gibbs", 200)
    yield beside(
        f"Gibbs, 200 sweeps on 1 thread, perplexity {reached:.0f}",
        seconds,
        peer_seconds,
        "the same",
    )


def paper_size(data: Path) -> None:
    for estimator in ("em", "gibbs"):
        run = run_python(__file__, data, f"--fit={estimator}")
        print(f"{estimator}, {run.output.strip()}, {run.gigabytes:.1f} GB")


def fit_paper_size(estimator: Any) -> None:
    """One sweep over 83 million synthetic pairs, each word drawn by Zipf's law."""
    random, table = np.random.default_rng(0), np.zeros(5_000 * VOCABULARY, np.uint32)
    for _ in range(83):
        verbs, nouns = (
            (size ** random.random(10**6)).astype(int) - 1 for size in (5_000, VOCABULARY)
        )
        np.add.at(table, verbs * VOCABULARY + nouns, np.uint32(1))
    keys = np.flatnonzero(table)
    _, seconds = timed(
        partial(fit_topics, *np.divmod(keys, VOCABULARY), table[keys], TOPICS, estimator, 1)
    )
    print(f"{table.sum():,} pairs, {len(keys):,} distinct, first sweep {seconds:.1f} s")


def tokenised(data: Path, words: int) -> Iterator[list[str]]:
    for paragraph in CorpusFile(data / "text/open/wikipedia.txt.zst").paragraphs():
        tokens = re.findall(r"[a-z]+", paragraph.lower())
        yield tokens
        if (words := words - len(tokens)) <= 0:
            return


def windows(data: Path) -> Iterator[Line]:
    from vectorizers import TokenCooccurrenceVectorizer

    text = list(tokenised(data, 2_000_000))
    index = {word: at for at, (word, _) in enumerate(Counter(chain(*text)).most_common(VOCABULARY))}
    text = [kept for tokens in text if (kept := [word for word in tokens if word in index])]
    words = sum(map(len, text))

    def theirs(paragraphs: list[list[str]]) -> Any:
        peer = TokenCooccurrenceVectorizer(
            token_dictionary=index, window_radii=WIDTH, normalize_windows=False, n_threads=2
        )
        return peer.fit_transform(paragraphs)

    def ours(paragraphs: list[list[str]]) -> Any:
        ids = np.fromiter(map(index.__getitem__, chain.from_iterable(paragraphs)), np.int32)
        return count_windows(
            ids, np.cumsum([len(tokens) for tokens in paragraphs]), len(index), WIDTH
        )

    theirs(text[:200]), ours(text[:200])
    (expected, peer_seconds), (table, seconds) = (
        timed(partial(theirs, text)),
        timed(partial(ours, text)),
    )
    upper = sparse.csr_matrix((table.counts, table.columns, table.row_starts), (len(index),) * 2)
    differing = (sparse.triu(expected[:, : len(index)] + expected[:, len(index) :]) != upper).nnz
    job = f"Window20 on {words / 1e6:.1f}M words; {differing} of {upper.nnz:,} counts differ"
    yield beside(job, seconds, peer_seconds, "`vectorizers`")


def growth(data: Path) -> Iterator[Line]:
    """The whole command with no parser, on every tenth paragraph of the open corpora and on all."""
    for step in (10, 1):
        with tempfile.TemporaryDirectory() as folder:
            corpus = Path(folder) / "corpus.txt"
            paragraphs = chain.from_iterable(
                file.paragraphs() for file in corpus_files([data / "text/open"])
            )
            with corpus.open("w", encoding="utf-8") as file:
                file.writelines(f"{text}\n" for text in islice(paragraphs, 0, None, step))
            command = [
                "-m",
                "lookwise",
                "mine",
                corpus,
                "--methods=window2,window20",
                f"--out={folder}/out.pack",
            ]
            run = run_python(*command, environment={"LOOKWISE_CACHE": folder})
        yield alone(
            f"`mine`, windows alone, on {'all' if step == 1 else 'a tenth'} of text/open", run
        )


def counting(data: Path) -> Iterator[Line]:
    return chain(rlda(data), windows(data), growth(data))


def whole_command(data: Path) -> Iterator[Line]:
    """Every 25th paragraph of the open corpora, from raw text to a pack with every model."""
    import spacy

    everything = chain.from_iterable(f.paragraphs() for f in corpus_files([data / "text/open"]))
    paragraphs, cores = list(islice(everything, 0, None, 25)), core_count()
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus.txt"
        corpus.write_text("\n".join(paragraphs), encoding="utf-8")
        command = ["-m", "lookwise", "mine", corpus, f"--out={folder}/out.pack"]
        run = run_python(*command, environment={"LOOKWISE_CACHE": folder})
        shards = [Shard.from_bytes(path.read_bytes()) for path in Path(folder).glob("shards/*")]
    nlp = spacy.load(DEFAULT_PARSER, exclude=["ner", "senter"])
    documents, seconds = timed(lambda: list(nlp.pipe(paragraphs, batch_size=128, n_process=cores)))
    whole = Shard.from_paragraphs(
        [Token(t.text, t.lemma_, t.pos_, t.tag_, t.dep_, t.head.i - t.i) for t in document]
        for document in documents
    )
    index = {
        term: at for at, (term, _) in enumerate(Terms(whole).frequencies().most_common(VOCABULARY))
    }

    def counted(shard: Shard) -> Counter:
        terms = Terms(shard)
        syntax = Syntax(terms, terms.ids(index))
        keys = [*syntax.tuple_keys().tolist(), *syntax.event_keys().tolist()]
        return terms.frequencies() + Counter(keys)

    ours, theirs = sum(map(counted, shards), Counter()), counted(whole)
    differing, words = ((ours - theirs) + (theirs - ours)).total(), int(Terms(whole).is_word.sum())
    job = f"{words / 1e6:.1f}M words; {differing} of {theirs.total():,} terms and links differ"
    yield beside(job, run.seconds, seconds, f"spaCy's parse alone, {cores} processes")


def extraction(data: Path) -> None:
    """Verb-object pairs from the parser, against those of the gold trees of the same paragraphs."""
    gold_rows = list(CorpusFile(data / "text/reference/en_ewt.conllu.zst").paragraphs())
    texts = [
        " ".join(row.split("\t")[1] for row in rows.split("\n") if row.split("\t")[0].isdecimal())
        for rows in gold_rows
    ]

    def pairs(shard: Shard) -> Counter[tuple[Term, Term]]:
        terms = Terms(shard)
        vocabulary = list(terms.frequencies())
        first, link, second = split_keys(
            Syntax(terms, terms.ids({t: n for n, t in enumerate(vocabulary)})).tuple_keys()
        )
        is_object = link == LINK["obj"]
        return Counter(
            (vocabulary[a], vocabulary[b])
            for a, b in zip(first[is_object], second[is_object], strict=True)
        )

    parser = Parser.find(DEFAULT_PARSER)
    found = expected = right = 0
    for start in range(0, len(texts), 20):
        part = slice(start, start + 20)
        ours, gold = pairs(parser.annotate(texts[part])), pairs(Rows().annotate(gold_rows[part]))
        found, expected, right = (
            found + ours.total(),
            expected + gold.total(),
            right + (ours & gold).total(),
        )
    print(
        f"precision {right / found:.1%}, recall {right / expected:.1%} of {expected:,} gold pairs"
    )


PARTS = {part.__name__: part for part in (paper_size, extraction)}

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments.add_argument("--fit", help=argparse.SUPPRESS)
    options = arguments.parse_args()
    if options.fit:
        fit_paper_size(options.fit)
    else:
        for name in options.parts:
            PARTS[name](options.data)

"""Mining beside its peers: python benchmarks/mining.py DATA [PART...]

It needs the `benchmarks` extra and the parser.
"""

import argparse
import csv
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from timing import run_python

from lookwise.core.words import LINK, Term
from lookwise.knowledge.topic_fitting import fit_topics
from lookwise.knowledge.topics import TopicModel
from lookwise.text.annotators import DEFAULT_PARSER, Parser, Rows
from lookwise.text.corpus import CorpusFile, corpus_files
from lookwise.text.shard import Shard
from lookwise.text.syntax import Syntax, split_keys
from lookwise.text.terms import Terms
from lookwise.text.windows import count_windows

TOPICS, VOCABULARY, WIDTH = 100, 30_000, 20


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def perplexity(
    noun_given_verb: np.ndarray, verbs: np.ndarray, nouns: np.ndarray, counts: np.ndarray
) -> float:
    return float(np.exp(-np.average(np.log(noun_given_verb[verbs, nouns]), weights=counts)))


def rlda(data: Path) -> None:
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
    print(
        f"{train.sum():,} pairs, {seen.sum():,} distinct. "
        f"tomotopy: {target:.1f} in {peer_seconds:.1f} s"
    )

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
    print(
        f"EM: {reached:.1f} after {sweeps} sweeps in {seconds:.3f} s, "
        f"{peer_seconds / seconds:.0f}x sooner"
    )
    reached, seconds = ours("gibbs", 200)
    print(
        f"Gibbs, one thread: {reached:.1f} after 200 sweeps in {seconds:.1f} s, "
        f"{peer_seconds / seconds:.2f}x"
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


def windows(data: Path) -> None:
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
    print(
        f"{words:,} words: {words / seconds / 1e6:.2f}M a second "
        f"against {words / peer_seconds / 1e6:.3f}M, "
        f"{peer_seconds / seconds:.0f}x; {differing} of {upper.nnz:,} counts differ"
    )


def growth(data: Path) -> None:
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
        print(
            f"1/{step} of the text: {run.seconds:.1f} s, "
            f"{run.gigabytes:.2f} GB in the largest process"
        )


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


PARTS = {part.__name__: part for part in (rlda, paper_size, windows, growth, extraction)}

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

"""The sources that an experiment compares."""

from collections.abc import Iterator

from lookwise.core.knowing import KnowledgeSource
from lookwise.core.progress import Progress
from lookwise.evaluation.controls import PriorOnly, Shuffled
from lookwise.evaluation.protocols import Protocol, Row
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.knowledge.sources import source_names, stacked
from lookwise.tasks.ask import Knowledge


def text_sources(main: Knowledge, prior: str | None) -> Iterator[tuple[str, KnowledgeSource]]:
    """The main one, its two controls and, with no `prior`, every other in the packs."""
    shared = [
        name
        for name in source_names(main.packs[0])
        if all(name in source_names(p) for p in main.packs if "lexicon" in p)
    ]
    first, *others = [prior] if prior else shared or ["blend"]
    yield first, main.source
    yield f"{first}, shuffled", Shuffled(main.source)
    yield f"{first}, prior only", PriorOnly(main.source)
    for name in others:
        yield name, stacked(main.packs, name)


def compare_sources(
    protocol: Protocol, known: Knowledge, prior: str | None, progress: Progress
) -> Iterator[Row]:
    counted = f"{len(protocol.train):,} labelled images", ImageCounts(count_images(protocol.train))
    sources = [*text_sources(known, prior), counted]
    for done, (name, source) in enumerate(sources, 1):
        yield name, list(protocol.measure(source))
        progress("Sources", done, len(sources))

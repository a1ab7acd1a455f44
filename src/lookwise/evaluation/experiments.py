"""`evaluate`: run an experiment on every source of a pack, beside counts from labelled images."""

import csv
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, fields
from pathlib import Path

from lookwise.core.errors import UsageError
from lookwise.core.knowing import KnowledgeSource
from lookwise.core.progress import Progress, no_progress
from lookwise.core.results import Figure
from lookwise.datasets.label_lines import read_label_lines
from lookwise.evaluation import protocols
from lookwise.evaluation.controls import PriorOnly, Shuffled
from lookwise.evaluation.problems import Images
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.knowledge.sources import source_names
from lookwise.render.result_files import spreadsheet_text
from lookwise.runtime.files import atomic_path
from lookwise.tasks.ask import Knowledge, PackPaths

EXPERIMENTS: dict[str, Callable[[Images], protocols.Protocol]] = {
    "context": protocols.context,
    "verbs": protocols.verbs,
    "rooms": protocols.rooms,
    "where": protocols.where,
    "chi-square": protocols.agreement,
}


def evaluate(
    experiment: str,
    data: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    knowledge: PackPaths | None = None,
    prior: str | None = None,
    report: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> list[Figure]:
    """Figures with sample sizes and 95% intervals. `prior` keeps to one source and its controls."""
    name = {"chi2": "chi-square"}.get(experiment.lower(), experiment.lower())
    if name not in EXPERIMENTS:
        raise UsageError(f"The experiments are {', '.join(EXPERIMENTS)}, not {experiment!r}.")
    sources = list(_sources(knowledge, prior))
    figures = []
    for path in map(Path, [data] if isinstance(data, str | os.PathLike) else data):
        protocol = EXPERIMENTS[name](read_label_lines(path))
        counted = (
            f"{len(protocol.train):,} labelled images",
            ImageCounts(count_images(protocol.train)),
        )
        for done, (source_name, source) in enumerate([*sources, counted], 1):
            figures += [
                Figure(name, path.name, source_name, *measure)
                for measure in protocol.measure(source)
            ]
            progress(f"Sources on {path.name}", done, len(sources) + 1)
    if report is not None:
        _write_csv(figures, Path(report) / f"{name}.csv")
    return figures


def _sources(packs: PackPaths | None, prior: str | None) -> Iterator[tuple[str, KnowledgeSource]]:
    main = Knowledge.load(packs, prior)
    shared = [
        name
        for name in source_names(main.packs[0])
        if all(name in source_names(p) for p in main.packs)
    ]
    first, *others = [prior] if prior else shared or ["blend"]
    yield first, main.source
    yield f"{first}, shuffled", Shuffled(main.source)
    yield f"{first}, prior only", PriorOnly(main.source)
    for name in others:
        yield name, Knowledge.load([pack.path for pack in main.packs], name).source


def _write_csv(figures: list[Figure], path: Path) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(Figure))
        writer.writerows(map(spreadsheet_text, astuple(figure)) for figure in figures)

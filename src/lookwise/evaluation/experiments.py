"""`evaluate`: run an experiment on every source of a pack, beside counts from labelled images."""

import csv
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, fields
from pathlib import Path

from lookwise.core.errors import DatasetError, UsageError
from lookwise.core.knowing import KnowledgeSource, Role
from lookwise.core.progress import Progress, no_progress
from lookwise.core.results import Figure
from lookwise.datasets.reading import read_labelled_images
from lookwise.evaluation import protocols
from lookwise.evaluation.closed_lists import closed_list
from lookwise.evaluation.controls import PriorOnly, Shuffled
from lookwise.evaluation.problems import Images
from lookwise.evaluation.scene_experiments import questions, recognisers
from lookwise.evaluation.scene_problems import labelled_problem, photo_problem
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.knowledge.sources import source_names
from lookwise.render.result_files import spreadsheet_text
from lookwise.runtime.files import writing_text
from lookwise.runtime.label_lists import LabelList
from lookwise.tasks.ask import Knowledge, PackPaths

PROTOCOLS: dict[str, Callable[[Images], protocols.Protocol]] = {
    "context": protocols.context,
    "verbs": protocols.verbs,
    "rooms": protocols.rooms,
    "where": protocols.where,
    "chi-square": protocols.agreement,
}
EXPERIMENTS = (*PROTOCOLS, "questions", "scenes", "actions")


def evaluate(
    experiment: str,
    data: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    knowledge: PackPaths | None = None,
    prior: str | None = None,
    objects: LabelList | None = None,
    report: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> list[Figure]:
    """Figures with sample sizes and 95% intervals. `prior` keeps to one source and its controls.

    `objects` are what the detector is asked about, where the data is a folder of photos.
    """
    name = {"chi2": "chi-square"}.get(experiment.lower(), experiment.lower())
    if name not in EXPERIMENTS:
        raise UsageError(f"The experiments are {', '.join(EXPERIMENTS)}, not {experiment!r}.")
    known, folder = Knowledge.load(knowledge, prior), None if report is None else Path(report)
    figures = []
    for path in map(Path, [data] if isinstance(data, str | os.PathLike) else data):
        if name in PROTOCOLS:
            rows = _compare_sources(
                PROTOCOLS[name](read_labelled_images(path)), known, prior, progress
            )
        else:
            rows = _recognise(name, path, known, objects, folder, progress)
        figures += [Figure(name, path.name, source, *m) for source, row in rows for m in row]
    if folder is not None:
        _write_csv(figures, folder / f"{name}.csv")
    return figures


def _compare_sources(
    protocol: protocols.Protocol, known: Knowledge, prior: str | None, progress: Progress
) -> Iterator[protocols.Row]:
    counted = f"{len(protocol.train):,} labelled images", ImageCounts(count_images(protocol.train))
    sources = [*_sources(known, prior), counted]
    for done, (name, source) in enumerate(sources, 1):
        yield name, list(protocol.measure(source))
        progress("Sources", done, len(sources))


def _recognise(
    name: str,
    path: Path,
    known: Knowledge,
    objects: LabelList | None,
    report: Path | None,
    progress: Progress,
) -> Iterator[protocols.Row]:
    if name == "actions" and not path.is_dir():
        raise DatasetError(f"{path} must be a folder with a folder of photos for each action.")
    if name == "actions" or (name == "scenes" and path.is_dir() and objects is None):
        yield from closed_list(name, path, known, progress)
        return
    if path.is_dir():
        problem = photo_problem(path, known.candidates(Role.OBJECT, objects), known, progress)
    else:
        problem = labelled_problem(path, known)
    if name != "questions":
        yield from recognisers(problem)
        return
    rows, panels = questions(problem, progress)
    if report is not None:
        from lookwise.evaluation.plots import plot_curves

        plot_curves(panels, report / f"questions-{path.resolve().name.partition('.')[0]}.png")
    yield from rows


def _sources(main: Knowledge, prior: str | None) -> Iterator[tuple[str, KnowledgeSource]]:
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
        yield name, Knowledge.load([pack.path for pack in main.packs], name).source


def _write_csv(figures: list[Figure], path: Path) -> None:
    with writing_text(path) as file:
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(Figure))
        writer.writerows(map(spreadsheet_text, astuple(figure)) for figure in figures)

"""Open a data set for any command, and propose merges of its labels."""

import csv
import os
from collections import Counter, abc
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lookwise.core.errors import DatasetError, UsageError
from lookwise.datasets.annotations import Annotations
from lookwise.datasets.label_maps import read_mapping
from lookwise.datasets.reading import NoAnnotationsError, read_annotations
from lookwise.knowledge.merging import Merge, propose_merges
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Pack
from lookwise.render.result_files import spreadsheet_text
from lookwise.runtime.files import writing_text
from lookwise.runtime.label_lists import label_lines

DatasetSource = str | os.PathLike[str] | Annotations
Mapping = str | os.PathLike[str] | abc.Mapping[str, str]


def _find_photos(folders: list[Path]) -> Iterable[object]:
    from lookwise.media.folders import expand_folders

    return expand_folders(folders)


def open_dataset(
    source: DatasetSource, mapping: Mapping | None = None, dataset: DatasetSource | None = None
) -> Annotations:
    """Read annotations in any format, and rename labels by a `mapping` or a CSV file of one.

    `dataset` names the images and classes of a file that does not, such as a list of COCO results.
    """
    if not isinstance(source, Annotations):
        named_by = None if dataset is None else open_dataset(dataset)
        source = read_annotations(source, named_by, _find_photos)
    if isinstance(mapping, str | os.PathLike):
        mapping = read_mapping(Path(mapping))
    try:
        source = source.renamed(dict(mapping)) if mapping else source
        source.parsed_labels()
    except UsageError as error:
        raise DatasetError(str(error)) from error
    return source


def labels(dataset: DatasetSource, *, out: str | os.PathLike[str] | None = None) -> list[Merge]:
    """Propose merges of plurals, modifiers, typing errors and synonyms. `out` is a CSV to edit.

    `dataset` may also be a file with a label on each line.
    """
    try:
        data = open_dataset(dataset)
        counts = dict(
            zip(
                data.labels,
                np.bincount(data.label, minlength=len(data.labels)).tolist(),
                strict=True,
            )
        )
    except NoAnnotationsError:
        if isinstance(dataset, Annotations) or os.path.isdir(dataset):
            raise
        counts = Counter(filter(None, label_lines(Path(dataset))))
    merges = propose_merges(counts, Mined(Pack()).lexicon)
    if out is not None:
        if os.path.exists(out):
            raise UsageError(f"{out} exists, and may hold your edits. Remove it, or write another.")
        with writing_text(Path(out)) as file:
            rows = ([spreadsheet_text(cell) for cell in merge] for merge in merges)
            csv.writer(file).writerows([Merge._fields, *rows])
    return merges

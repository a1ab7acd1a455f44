"""A part of the report, and the report's files."""

import base64
import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, field, fields
from pathlib import Path

from lookwise.core.results import Figure
from lookwise.evaluation.protocols import Row
from lookwise.render.pages import write_page
from lookwise.render.result_files import spreadsheet_text
from lookwise.runtime.files import writing_text


@dataclass(frozen=True)
class Section:
    """`table` is text, with its headings first. `picture` is a PNG file's bytes."""

    title: str
    note: str
    figures: list[Figure] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    picture: bytes = b""


def as_figures(experiment: str, data: str, rows: Iterable[Row]) -> list[Figure]:
    return [Figure(experiment, data, source, *measure) for source, row in rows for measure in row]


def write_csv(figures: Iterable[Figure], path: Path) -> None:
    with writing_text(path) as file:
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(Figure))
        writer.writerows(map(spreadsheet_text, astuple(figure)) for figure in figures)


def write_report(sections: Sequence[Section], folder: Path) -> None:
    shown = []
    for section in sections:
        tables: dict[tuple[str, str], dict[str, dict[str, Figure]]] = {}
        for figure in section.figures:
            rows = tables.setdefault((figure.experiment, figure.data), {})
            rows.setdefault(figure.source, {})[figure.metric] = figure
        shown.append((section, tables, base64.b64encode(section.picture).decode()))
    write_page("report.html", folder / "report.html", sections=shown)
    with writing_text(folder / "papers.json") as file:
        data = [{k: v for k, v in asdict(each).items() if k != "picture"} for each in sections]
        json.dump(data, file, indent=1)

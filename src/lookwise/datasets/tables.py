"""Open Images' CSV, and tables with a detector's score for each image and label."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from lookwise.core.arrays import Floats
from lookwise.core.errors import DatasetError
from lookwise.datasets.annotations import NO_BOX, Annotations, Builder
from lookwise.datasets.values import ORIGINAL_SCORE, number, reading, shown
from lookwise.runtime.files import writing_text
from lookwise.runtime.text_files import read_text

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
DELIMITERS = ",;\t|"


def _key(heading: str) -> str:
    return "".join(filter(str.isalnum, heading.lower()))


def table_rows(text: str, delimiter: str) -> list[list[str]]:
    return list(
        csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    )


def read_table(text: str, path: Path) -> Annotations | None:
    """None if it is neither kind of table. Titles above the headings are skipped."""
    opening = text[:100_000].splitlines()[:20]
    with reading(path, "CSV"):
        for delimiter in DELIMITERS:
            for line in opening:
                if {"imageid", "labelname"} <= set(map(_key, line.split(delimiter))):
                    return _open_images(table_rows(text, delimiter), delimiter, path)
        delimiter = max(DELIMITERS, key="".join(opening[:1]).count)
        rows = [row for row in table_rows(text, delimiter) if any(row)]
    return _score_table(rows, delimiter, path) if _is_score_table(rows) else None


def _open_images(rows: list[list[str]], delimiter: str, path: Path) -> Annotations:
    start = next(at for at, row in enumerate(rows) if "labelname" in map(_key, row))
    headings = rows[start]
    columns = {_key(heading): at for at, heading in enumerate(headings)}
    score_column = "score" if "score" in columns else "confidence"
    names, builder, used = _class_names(path), Builder(), []
    for at, row in enumerate(rows[start + 1 :], start + 1):
        cells = {key: row[n].strip() if n < len(row) else "" for key, n in columns.items()}
        if not any(cells.values()) or row == headings:
            continue
        with reading(f"{path}, line {at + 1}", "Open Images"):
            if any(row[len(headings) :]):
                raise ValueError("it has more cells than headings; quote any decimal commas")
            corners = [number(cells[key]) for key in _CORNERS] if "xmin" in cells else NO_BOX
            if any(abs(corner) > 1.5 for corner in corners):
                raise ValueError("its box is not in fractions of the image")
            label, score = cells["labelname"], number(cells.get(score_column))
            if label.startswith(("/m/", "/g/")) and label not in names:
                raise ValueError(f"no *class-descriptions*.csv beside it names {label}")
            image = builder.picture_named(cells["imageid"])
            # An image-level label with a confidence of 0 says that the object is absent.
            if "xmin" in cells or score != 0:
                is_crowd = number(cells.get("isgroupof")) == 1
                builder.add(image, names.get(label, label), corners, score, is_crowd)
                used.append(at)

    def rewrite(scores: Floats, out: Path) -> None:
        is_first = _key(ORIGINAL_SCORE) not in columns
        revised = [
            row + [""] * (len(headings) + is_first - len(row)) if row else [] for row in rows
        ]
        revised[start][-1] = ORIGINAL_SCORE if is_first else headings[-1]
        column = columns[score_column]
        for at, score in zip(used, scores.tolist(), strict=True):
            if score == score:
                if is_first:
                    revised[at][len(headings)] = rows[at][column]
                revised[at][column] = _like(rows[at], score)
        _write(revised, delimiter, out)

    return builder.build("Open Images", is_relative=True, rewrite=rewrite)


def _class_names(path: Path) -> dict[str, str]:
    files = sorted(path.parent.glob("*class-descriptions*.csv")) + sorted(
        path.parent.glob("classes.csv")
    )
    rows = (row for file in files for row in table_rows(read_text(file, DatasetError), ","))
    return {row[0]: row[1] for row in rows if len(row) > 1}


def _is_score_table(rows: list[list[str]]) -> bool:
    try:
        has_scores = len(rows) > 1 and all(0 <= number(cell) <= 1 for cell in rows[1])
    except ValueError:
        return False
    return has_scores and len(rows[0]) == len(rows[1]) > 1 and all(map(_is_word, rows[0]))


def _is_word(heading: str) -> bool:
    return any(map(str.isalpha, heading))


def _score_table(rows: list[list[str]], delimiter: str, path: Path) -> Annotations:
    builder, (labels, *body) = Builder(), rows
    for at, row in enumerate(body):
        with reading(f"{path}, row {at + 2}", "a table of scores"):
            image = builder.picture_named(str(at))
            for label, cell in zip(labels, row, strict=True):
                builder.add(image, label, score=number(cell))

    def rewrite(scores: Floats, out: Path) -> None:
        table = zip(body, scores.reshape(len(body), -1).tolist(), strict=True)
        revised = [
            [_like([cell], s) if s == s else cell for cell, s in zip(*pair, strict=True)]
            for pair in table
        ]
        _write([labels, *revised], delimiter, out)

    return builder.build("a table of scores", rewrite=rewrite)


def _like(cells: Sequence[str], score: float) -> str:
    """With a decimal comma if the cells have one."""
    has_comma = any(cell.replace(",", "", 1).isdecimal() and "," in cell for cell in cells)
    return str(shown(score)).replace(".", "," if has_comma else ".")


def _write(rows: Sequence[Sequence[str]], delimiter: str, out: Path) -> None:
    with writing_text(out) as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)

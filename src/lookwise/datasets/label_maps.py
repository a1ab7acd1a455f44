"""A user's mapping of labels: a CSV whose first two columns are a label and what it becomes."""

from pathlib import Path

from lookwise.core.errors import DatasetError
from lookwise.datasets.tables import DELIMITERS, table_rows
from lookwise.datasets.values import reading
from lookwise.runtime.text_files import read_text


def read_mapping(path: Path) -> dict[str, str]:
    """A row with nothing to become keeps its label. Chains are followed to their end."""
    text = read_text(path, DatasetError)
    with reading(path, "a mapping of labels"):
        tables = [table_rows(text, delimiter) for delimiter in DELIMITERS]
    rows = max(tables, key=lambda rows: sum(len(row) > 1 for row in rows))
    pairs = [tuple(map(_plain, row[:2])) for row in rows if len(row) > 1]
    if not pairs:
        raise DatasetError(f"{path} needs two columns: a label, and the label that it becomes.")
    headings = [
        at for at, pair in enumerate(pairs) if tuple(map(str.lower, pair)) == ("label", "into")
    ]
    steps: dict[str, str] = {}
    for label, into in pairs[headings[0] + 1 if headings else 0 :]:
        if into and into != label and steps.setdefault(label, into) != into:
            raise DatasetError(f"{path} maps {label!r} to both {steps[label]!r} and {into!r}.")
    return {label: _end(label, steps, path) for label in steps}


def _plain(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    cell = cell.strip()
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def _end(label: str, steps: dict[str, str], path: Path) -> str:
    passed = set()
    while label in steps:
        if label in passed:
            raise DatasetError(f"{path} maps {label!r} round in a circle.")
        passed.add(label)
        label = steps[label]
    return label

"""A list of labels, given as a sequence, a comma-separated string or a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from lookwise.core.errors import UsageError
from lookwise.core.labels import Label, parse_labels
from lookwise.runtime.files import text_encoding

LabelList = str | os.PathLike[str] | Iterable[str | Label]

LARGEST_LABEL_FILE = 16 * 2**20
_FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".names", ".lst", ".list", ".json", ".yaml", ".xlsx")


def read_labels(source: LabelList) -> list[Label]:
    if isinstance(source, str) and not _names_a_file(source):
        return parse_labels(source.split(","))
    if isinstance(source, str | os.PathLike):
        return parse_labels(label_lines(Path(source)))
    return parse_labels(source)


def read_candidates(source: LabelList, option: str) -> list[Label]:
    """As `read_labels`, for a list that must not be empty."""
    labels = read_labels(source)
    if not labels:
        raise UsageError(f"The list of {option} is empty.")
    return labels


def _names_a_file(text: str) -> bool:
    # A mistyped file name must not become a list of one odd label.
    exists = os.path.exists(text) and not os.path.isdir(text)
    is_path = "," not in text and re.match(r"(\.{1,2}|~|/[^/]{2,})/", text) is not None
    return exists or is_path or text.lower().endswith(_FILE_SUFFIXES)


def label_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_LABEL_FILE + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the label file {path}: {error.strerror}.") from error
    if len(content) > LARGEST_LABEL_FILE:
        raise UsageError(f"{path} is over the limit of 16 MB for a label file.")
    encoding = text_encoding(content)
    if encoding is None:
        raise UsageError(f"{path} is not a text file with a label on each line.")
    lines = content.decode(encoding).replace("\ufeff", "").replace("\x1a", "").splitlines()
    return [line.strip().strip('"') for line in lines]

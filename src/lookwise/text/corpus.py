"""Stream the paragraphs of a corpus file, whatever its compression, encoding and format."""

import io
import json
import mimetypes
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from lookwise.core.errors import CorpusError
from lookwise.runtime.text_files import open_text
from lookwise.text.chunks import LONGEST_PARAGRAPH, cut_point

LONGEST_RECORD = 64 * 2**20
_BLOCK = 2**20
_TEXT_FIELDS = ("text", "content", "body", "caption", "sentence")
_BLANK_LINE = re.compile(r"\S[^\S\n]*\n[^\S\n]*\n\s*\S")
_SCORED_TUPLE = re.compile(r"\S+-[nvj]\s\S+\s\S+-[nvj]\s[\d.eE+-]+")
_COLUMNS = re.compile(r"[^\t]+\t[^\t]+\t[^\t]+\t\d+\t\d+\t[^\t]+")
_CONLLU = re.compile(r"[\d.-]+(\t[^\t]+){9}")


class Format(Enum):
    TEXT = "text"
    JSON_LINES = "JSON Lines"
    CONLLU = "CoNLL-U"
    COLUMNS = "ukWaC columns"
    TUPLES = "scored tuples"


def corpus_files(paths: Iterable[str | os.PathLike[str]]) -> list["CorpusFile"]:
    """Each file once. A folder stands for its files, but not hidden ones, packs or media."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise CorpusError(f"{path} does not exist.")
        if not (path.is_dir() or path.is_file()):
            raise CorpusError(f"{path} is a pipe or a device. Save the corpus as a file first.")
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            kind = mimetypes.guess_type(file)[0] or ""
            is_other = file.suffix == ".pack" or kind.startswith(("image/", "audio/", "video/"))
            if file == path or (file.is_file() and not hidden and not is_other):
                found.setdefault(file.resolve(), file)
    return [CorpusFile(path) for path in found.values()]


@dataclass(frozen=True)
class CorpusFile:
    path: Path

    @cached_property
    def format(self) -> Format:
        with self.open() as file:
            lines = [line.strip() for line in file.read(65536).split("\n")]
        content = [line for line in lines if line and not line.startswith(("#", "<"))]
        first = content[0] if content else ""
        if re.match(r'\{\s*"', first):
            return Format.JSON_LINES
        if _CONLLU.fullmatch(first):
            return Format.CONLLU
        if _COLUMNS.fullmatch(first):
            return Format.COLUMNS
        return Format.TUPLES if _SCORED_TUPLE.fullmatch(first) else Format.TEXT

    def paragraphs(self) -> Iterator[str]:
        """No window crosses a paragraph. One that is already parsed keeps its rows."""
        with self.open() as file:
            if self.format is Format.TEXT:
                yield from _text_paragraphs(file, self._has_blank_line())
            elif self.format is Format.JSON_LINES:
                for text in self._records(file):
                    blank_lines = bool(_BLANK_LINE.search(text))
                    yield from _text_paragraphs(io.StringIO(text, newline=None), blank_lines)
            else:
                yield from _parsed_paragraphs(file)

    def open(self) -> AbstractContextManager[IO[str]]:
        return open_text(self.path, CorpusError)

    def _has_blank_line(self) -> bool:
        """Blank lines at the very start or end separate nothing, so they do not count."""
        with self.open() as file:
            tail = ""
            for block in iter(partial(file.read, _BLOCK), ""):
                if _BLANK_LINE.search(tail + block):
                    return True
                tail = block[-1000:]
        return False

    def _records(self, file: IO[str]) -> Iterator[str]:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_RECORD), ""), 1):
            if not line.strip():
                continue
            place = f"{self.path}, line {number}"
            if len(line) == LONGEST_RECORD:
                raise CorpusError(f"{place} is over the limit of 64 MB for one record.")
            try:
                record = json.loads(line)
                text = next(record[field] for field in _TEXT_FIELDS if field in record)
            except (ValueError, TypeError, RecursionError) as error:
                raise CorpusError(f"{place} is not a JSON object on one line.") from error
            except StopIteration:
                fields = ", ".join(_TEXT_FIELDS)
                raise CorpusError(f"{place} has none of the fields {fields}.") from None
            if text is not None and not isinstance(text, str):
                raise CorpusError(f"{place}: the text is a {type(text).__name__}, not a string.")
            yield (text or "").encode(errors="replace").decode()  # JSON allows lone surrogates.


def _text_paragraphs(file: IO[str], blank_line_ends: bool) -> Iterator[str]:
    pending = ""
    at_line_start = True
    # Reading with a limit keeps one huge line out of memory.
    for piece in iter(partial(file.readline, _BLOCK), ""):
        ends_line = piece.endswith("\n")
        ends_paragraph = ends_line and (not blank_line_ends or (at_line_start and piece.isspace()))
        at_line_start = ends_line
        pending += piece
        if ends_paragraph or len(pending) > _BLOCK:
            *whole, pending = _pieces(pending, keep_end=not ends_paragraph)
            yield from whole
            if ends_paragraph and pending:
                yield pending
                pending = ""
    yield from filter(None, _pieces(pending, keep_end=False))


def _pieces(text: str, keep_end: bool) -> Sequence[str]:
    """Text with single spaces, cut to the longest paragraph. More may follow the last piece."""
    end = " " if keep_end and text[-1].isspace() else ""
    text = " ".join(text.split())
    pieces = []
    while len(text) > LONGEST_PARAGRAPH:
        cut = cut_point(text)
        pieces.append(text[:cut].rstrip())
        text = text[cut:]
    return [*pieces, text + end]


def _parsed_paragraphs(file: IO[str]) -> Iterator[str]:
    """Sentences stay together between paragraph or document marks, and are alone without any."""
    rows: list[str] = []
    marked = False
    for line in file:
        line = line.strip()
        is_row = "\t" in line and not line.startswith("# ")
        is_mark = not is_row and line.startswith(("# newdoc", "# newpar", "<text", "<doc", "<p>"))
        marked |= is_mark
        if is_row:
            rows.append(line)
        elif rows and (is_mark or not marked or len(rows) > LONGEST_PARAGRAPH):
            yield "\n".join(rows)
            rows = []
    if rows:
        yield "\n".join(rows)

"""JSON and JSON Lines, read and written back."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lookwise.datasets.values import ORIGINAL_SCORE, reading, shown
from lookwise.runtime.files import writing_text


def documents(text: str, path: Path) -> list[Any]:
    """One for JSON, and one a line for JSON Lines."""
    decoder, found = json.JSONDecoder(), []
    with reading(path, "JSON"):
        at = _after_space(text, 0)
        while at < len(text):
            document, end = decoder.raw_decode(text, at)
            found.append(document)
            at = _after_space(text, end)
    return found


def _after_space(text: str, at: int) -> int:
    while at < len(text) and (text[at].isspace() or text[at] in "\ufeff\x1a"):
        at += 1
    return at


def rescored(key: str, record: dict[str, Any], score: float) -> dict[str, Any]:
    """A copy with a new score. The very first score is kept, however often it is revised."""
    if score != score:
        return record
    return record | {key: shown(score), ORIGINAL_SCORE: record.get(ORIGINAL_SCORE, record[key])}


def write_json(document: Any, path: Path) -> None:
    write_json_lines([document], path)


def write_json_lines(records: Iterable[Any], path: Path) -> None:
    with writing_text(path) as file:
        file.writelines(json.dumps(record) + "\n" for record in records)

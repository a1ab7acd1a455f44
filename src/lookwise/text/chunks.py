"""Cut a stream of paragraphs into chunks, the unit of parsing, caching and resuming."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

CHUNK_CHARACTERS = 1_000_000
# The parser's memory grows with the length of a paragraph.
LONGEST_PARAGRAPH = 20_000


def cut_point(text: str) -> int:
    """Where to cut an overlong paragraph: after a sentence if possible, else after a word."""
    for separator in (". ", " "):
        position = text.rfind(separator, LONGEST_PARAGRAPH // 2, LONGEST_PARAGRAPH)
        if position >= 0:
            return position + len(separator)
    return LONGEST_PARAGRAPH


def chunked(paragraphs: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for paragraph in paragraphs:
        chunk.append(paragraph)
        size += len(paragraph)
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def chunk_key(chunk: Sequence[str], annotator: str) -> str:
    """A name that changes with the text and with whatever annotates it."""
    return hashlib.sha256("\n".join([annotator, *chunk]).encode()).hexdigest()[:32]

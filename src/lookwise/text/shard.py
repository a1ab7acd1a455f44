"""A shard: a run of annotated paragraphs as parallel arrays, and its file."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookwise.runtime.array_files import zip_arrays

_STRING_COLUMNS = ("form", "lemma", "pos", "tag", "relation")


class Token(NamedTuple):
    form: str
    lemma: str
    pos: str
    tag: str
    relation: str
    head_offset: int


@dataclass(frozen=True)
class Shard:
    """Each string column holds indices into `strings`; `head` holds token positions."""

    strings: list[str]
    form: NDArray[np.int32]
    lemma: NDArray[np.int32]
    pos: NDArray[np.int32]
    tag: NDArray[np.int32]
    relation: NDArray[np.int32]
    head: NDArray[np.int32]
    paragraph_ends: NDArray[np.int32]

    @classmethod
    def from_paragraphs(cls, paragraphs: Iterable[Sequence[Token]]) -> "Shard":
        index: dict[str, int] = {}
        rows: list[list[int]] = []
        ends = []
        for paragraph in paragraphs:
            for token in paragraph:
                row = [index.setdefault(text, len(index)) for text in token[:5]]
                rows.append([*row, len(rows) + token.head_offset])
            ends.append(len(rows))
        form, lemma, pos, tag, relation, head = np.array(rows, np.int32).reshape(-1, 6).T.copy()
        return cls(list(index), form, lemma, pos, tag, relation, head, np.array(ends, np.int32))

    def to_bytes(self) -> bytes:
        arrays = {
            "strings": np.frombuffer("\n".join(self.strings).encode(), np.uint8),
            "head_offset": self.head - np.arange(len(self.head), dtype=np.int32),
            "paragraph_ends": self.paragraph_ends,
            **{name: getattr(self, name) for name in _STRING_COLUMNS},
        }
        # NumPy's own level of compression takes longer than annotating unparsed text does.
        content = io.BytesIO()
        zip_arrays(content, arrays, level=1)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Shard":
        with np.load(io.BytesIO(content)) as file:
            offsets = file["head_offset"]
            return cls(
                strings=file["strings"].tobytes().decode().split("\n"),
                head=offsets + np.arange(len(offsets), dtype=np.int32),
                paragraph_ends=file["paragraph_ends"],
                **{name: file[name] for name in _STRING_COLUMNS},
            )

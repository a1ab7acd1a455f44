"""A tagged collection: the results of `see --out`, searched by label or by free text."""

import csv
import json
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock

import msgspec
import numpy as np

from lookwise.core.arrays import Floats, Indices, best_first
from lookwise.core.boxes import WHOLE_PHOTO
from lookwise.core.errors import DatasetError, UsageError
from lookwise.core.labels import Label, fold, plain_name
from lookwise.core.results import Result
from lookwise.knowledge.vocabularies import meaning
from lookwise.runtime.journal import journal_path, journal_rows, unpacked
from lookwise.runtime.text_files import open_text
from lookwise.sensors.siglip import DEFAULT_MODEL, Siglip
from lookwise.text.annotators import look_up_lemma
from lookwise.text.terms import FUNCTION_WORDS

_WORTH_FINDING, _NEAREST = 0.15, 240
_KINDS = ("actions", "scenes", "objects")


class _Tag(msgspec.Struct):
    label: str
    probability: float


class _Tagged(msgspec.Struct):
    """What the index needs of a result."""

    schema: int
    path: str | None
    width: int = 0
    actions: list[_Tag] | None = None
    scenes: list[_Tag] | None = None
    objects: list[_Tag] | None = None


class Collection:
    """Photos are numbered in the file's order, without those that failed."""

    def __init__(self, results: str | os.PathLike[str], model: str = DEFAULT_MODEL) -> None:
        self._path, self._model = Path(results), model
        self._paths: list[str] = []
        # A copy on disk keeps memory small, and stays as it is if the results are written again.
        self._copy, self._starts, self._reading = TemporaryFile(), array("q"), Lock()  # noqa: SIM115
        postings: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        for number, line in enumerate(self._lines(), 1):
            try:
                tagged = msgspec.convert(json.loads(line), _Tagged)
            except ValueError as error:
                raise DatasetError(f"{results}, line {number} is not a result of `see`.") from error
            if not (tagged.path and tagged.width):
                continue
            for kind in _KINDS:
                for tag in getattr(tagged, kind) or ():
                    if tag.probability >= _WORTH_FINDING:
                        postings[kind, tag.label].setdefault(len(self._paths), tag.probability)
            self._paths.append(tagged.path)
            self._starts.append(self._copy.tell())
            self._copy.write(line.strip().encode() + b"\n")
        if not self._paths:
            raise DatasetError(
                f"{results} has no photo's result. `lookwise see --out` writes them."
            )
        self._photos = {
            key: (np.array(list(p)), np.array(list(p.values()))) for key, p in postings.items()
        }
        self._labels: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for key in postings:
            for word in {*_words(key[1]), *_words(meaning(Label.parse(key[1])))}:
                self._labels[word].append(key)

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, number: int) -> Result:
        with self._reading:
            self._copy.seek(self._starts[number])
            return Result.from_dict(json.loads(self._copy.readline()))

    def photo(self, number: int) -> str:
        """A relative path is tried from the results' folder, and then from the current one."""
        beside = self._path.parent / self._paths[number]
        return os.path.abspath(beside if beside.exists() else self._paths[number])

    def commonest(self, most: int) -> dict[str, list[tuple[str, int]]]:
        sizes = sorted((-len(photos), *key) for key, (photos, _) in self._photos.items())
        return {kind: [(label, -n) for n, k, label in sizes if k == kind][:most] for kind in _KINDS}

    def search(self, query: str) -> Indices:
        """The photos whose labels hold every word, in any inflection; the surest first."""
        scores = np.ones(len(self))
        for word in _words(query):
            best, synonym = np.zeros(len(self)), " ".join(_words(meaning(Label.parse(word))))
            for key in {*self._labels.get(word, ()), *self._labels.get(synonym, ())}:
                photos, probabilities = self._photos[key]
                best[photos] = np.maximum(best[photos], probabilities)
            scores *= best
        return best_first(scores)[: np.count_nonzero(scores)]

    def nearest(self, text: str) -> Indices:
        """The photos that look most like any text, by the embeddings kept beside the results."""
        numbers, vectors = self._embeddings
        (wanted,) = self._siglip.embed_sentences([f"a photo of {text.strip()}."])
        return numbers[best_first(vectors @ wanted, _NEAREST)]

    @property
    def has_embeddings(self) -> bool:
        return journal_path(self._path).is_file()

    @cached_property
    def _siglip(self) -> Siglip:
        return Siglip(self._model)

    @cached_property
    def _embeddings(self) -> tuple[Indices, Floats]:
        wanted, found = {self.photo(n): n for n in range(len(self))}, {}
        for path, _, kept in journal_rows(self._path):
            for key, vector in unpacked(kept).items() if path in wanted else ():
                if key.startswith(f"{self._model} ") and key.endswith(str(WHOLE_PHOTO)):
                    found[wanted[path]] = np.frombuffer(vector, np.float16)
        if not found:
            raise UsageError(
                f"{journal_path(self._path)} has no embeddings of these photos by {self._model}."
            )
        return np.array(list(found)), np.array(list(found.values()), np.float32)

    def _lines(self) -> Iterator[str]:
        suffix = self._path.suffix.lower()
        with open_text(self._path, DatasetError) as file:
            if suffix not in (".csv", ".json"):
                yield from (line for line in file if line.strip())
                return
            # These formats drop some of a result, so they only say which of the journal's to take.
            try:
                rows = csv.DictReader(file) if suffix == ".csv" else json.load(file)["images"]
                names = {row["path" if suffix == ".csv" else "file_name"] for row in rows}
            except (ValueError, LookupError, TypeError, csv.Error) as error:
                raise DatasetError(f"{self._path} is not a file from `lookwise see`.") from error
        for _, result, _ in journal_rows(self._path):
            if {(path := json.loads(result)["path"]), f"'{path}"} & names:
                yield result.decode()


def _words(text: str) -> list[str]:
    words = re.findall(r"[^\W_]+", fold(plain_name(text)))
    return [look_up_lemma(word) for word in words if word not in FUNCTION_WORDS] or words

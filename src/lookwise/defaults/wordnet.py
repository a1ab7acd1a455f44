"""The little of WordNet 3.0 that the default pack needs, read from its database files."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from lookwise.core.errors import SetupError
from lookwise.core.labels import fold

# Lexicographer files, as numbered in lexnames(5WN).
ANIMAL, ARTIFACT, BODY, FOOD, LOCATION, NATURAL_OBJECT, PERSON, PLANT, SUBSTANCE = (
    5,
    6,
    8,
    13,
    15,
    17,
    18,
    20,
    27,
)
THINGS = frozenset([ANIMAL, ARTIFACT, BODY, FOOD, LOCATION, NATURAL_OBJECT, PLANT, SUBSTANCE])
BODILY_VERBS = frozenset([29, 33, 34, 35, 36, 38])
"""Verbs of the body, competition, consumption, contact, creation and motion."""


@dataclass(frozen=True)
class Synset:
    words: tuple[str, ...]
    file_number: int
    parents: tuple[int, ...]
    is_name: bool


class WordNet:
    """One part of speech: "noun" or "verb"."""

    def __init__(self, folder: Path, part: str) -> None:
        if not (folder / f"data.{part}").is_file():
            raise SetupError(f"WordNet 3.0 is not in {folder}. On Debian, install wordnet-base.")
        self.synsets = {
            int(fields[0]): _synset(fields) for fields in _rows(folder / f"data.{part}")
        }
        self.senses: dict[str, list[Synset]] = {}
        for fields in _rows(folder / f"index.{part}"):
            senses = [self.synsets[int(offset)] for offset in fields[-int(fields[2]) :]]
            self.senses[_plain(fields[0])] = [sense for sense in senses if not sense.is_name]

    def share_in(self, word: str, file_numbers: Collection[int]) -> float:
        """The share of a word's uses that fall in these files, if sense k has weight 1 / k²."""
        weights = Counter[bool]()
        for rank, sense in enumerate(self.senses.get(word, ()), 1):
            weights[sense.file_number in file_numbers] += 1 / rank**2  # type: ignore[assignment]
        return weights[True] / (weights.total() or 1)

    def relatives(self, word: str, known: Collection[str], most: int = 2) -> list[str]:
        """The `known` synonyms of a word's first physical sense, or else its nearest hypernyms."""
        level = [sense for sense in self.senses.get(word, ()) if sense.file_number in THINGS][:1]
        for _ in range(4):
            # A relative whose own main sense is another would mislead: "can" is no toilet.
            found = [
                w
                for s in level
                for w in s.words
                if w != word and w in known and s in self.senses[w][:2]
            ]
            if found:
                return found[:most]
            level = [self.synsets[parent] for sense in level for parent in sense.parents]
        return []


def _rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="latin-1") as file:
        for line in file:
            if not line.startswith(" "):
                yield line.partition("|")[0].split()


def _plain(word: str) -> str:
    return fold(word.lower().replace("_", " "))


def _synset(fields: list[str]) -> Synset:
    words = tuple(map(_plain, fields[4 : 4 + 2 * int(fields[3], 16) : 2]))
    parents = tuple(int(fields[at + 1]) for at, field in enumerate(fields) if field == "@")
    return Synset(words, int(fields[1]), parents, "@i" in fields)

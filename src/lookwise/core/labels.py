"""Labels as users type them, and the plain names they stand for."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lookwise.core.errors import UsageError

MOST_LABELS = 50_000
LONGEST_LABEL = 500

# "/c/church/indoor 85": a Places or SUN class, with its optional index.
_SCENE_PATH = re.compile(r"/[a-z]/([^\s/]+)(?:/(\S+))?(?:\s+\d+)?")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z])")


@dataclass(frozen=True)
class Label:
    """`text` is echoed in results. `names` are its plain readings, the main one first."""

    text: str
    names: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.names[0]

    @classmethod
    def parse(cls, text: str) -> "Label":
        if len(text) > LONGEST_LABEL:
            raise UsageError(
                f"The label {text[:40]!r}... is over the limit of {LONGEST_LABEL} characters."
            )
        if path := _SCENE_PATH.fullmatch(text):
            place, qualifier = path.groups()
            readings = [f"{qualifier.replace('/', ' ')} {place}", place] if qualifier else [place]
        else:
            readings = re.split(r"[,;/|]", text)
        names = tuple(dict.fromkeys(filter(None, map(plain_name, readings))))
        if not names:
            raise UsageError(f"The label {text!r} has no word in it.")
        return cls(text, names)


class Phrase(NamedTuple):
    """An action. `text` is shown in results and `wording` to a model; the rest are lemmas."""

    text: str
    wording: str
    verb: str | None
    preposition: str | None
    object: str | None
    support: float = 0.0
    """How well text attests a default action, in clauses."""

    @property
    def full_verb(self) -> str:
        return f"{self.verb} {self.preposition}" if self.preposition else self.verb or ""


@dataclass(frozen=True)
class LabelledImage:
    """`actions` are (verb, object) pairs; the object is None for an action such as running.

    `heights` has an object's label and its box's centre, from 0 at the top to 1, for each box.
    """

    scene: str | None = None
    objects: Sequence[str] = ()
    actions: Sequence[tuple[str, str | None]] = ()
    split: str | None = None
    heights: Sequence[tuple[str, float]] = ()


def plain_name(text: str) -> str:
    """Lower-case words with single spaces: `LivingRoom` and `living_room` are `living room`."""
    text = _CAMEL_CASE.sub(" ", unicodedata.normalize("NFKC", text))
    return " ".join(re.sub(r"[_()\"]", " ", text).lower().split())


def fold(name: str) -> str:
    """The spelling that knowledge is looked up by: no accents, no hyphens."""
    if not name.isascii():
        decomposed = unicodedata.normalize("NFKD", name)
        name = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return name.replace("-", " ")


def parse_labels(texts: Iterable[str | Label]) -> list[Label]:
    """Parse a list. Blanks go, and so do repeats, which would split a probability."""
    labels: dict[tuple[str, ...], Label] = {}
    for text in texts:
        if not isinstance(text, str | Label):
            raise UsageError(f"A label must be text, not {text!r}.")
        if isinstance(text, Label) or text.strip():
            label = text if isinstance(text, Label) else Label.parse(text.strip())
            labels.setdefault(label.names, label)
        if len(labels) > MOST_LABELS:
            raise UsageError(f"A list may hold at most {MOST_LABELS:,} labels.")
    return list(labels.values())

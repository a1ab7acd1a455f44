"""What Lookwise returns. `Result.to_dict` is the JSON that `see --json` prints."""

import io
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

from lookwise.core.boxes import PixelBox
from lookwise.core.errors import DatasetError, LookwiseError, PhotoError
from lookwise.core.labels import LabelledImage

SCHEMA = 1

Record = TypeVar("Record")


@dataclass(frozen=True)
class Ranked:
    label: str
    probability: float


@dataclass(frozen=True)
class DetectedObject(Ranked):
    box_xyxy: PixelBox


@dataclass(frozen=True)
class Action(Ranked):
    """`verb` and `object` are lemmas. `person_xyxy` is None if the whole photo was judged."""

    verb: str | None
    preposition: str | None
    object: str | None
    person_xyxy: PixelBox | None


@dataclass(frozen=True)
class Step:
    """One question that was asked. `gain_bits` is how far the answer moved `belief`."""

    question: str
    label: str | None
    sensor: str
    region_xyxy: PixelBox | None
    answer: float | None
    gain_bits: float
    belief: list[Ranked]


@dataclass(frozen=True)
class Failure:
    code: str
    message: str


@dataclass(frozen=True)
class Result:
    """Lists are best first. `[]` means that none was found, and None that none was asked for."""

    path: str | None
    width: int = 0
    height: int = 0
    scenes: list[Ranked] | None = None
    objects: list[DetectedObject] | None = None
    actions: list[Action] | None = None
    dialogue: list[Step] | None = None
    error: Failure | None = None
    photo: Any = field(default=None, compare=False, repr=False)
    """The pixels to draw on, if `see` was given a photo with no path. It is not in the JSON."""

    def _repr_jpeg_(self) -> bytes | None:
        return notebook_picture("draw", self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Result":
        """The inverse of `to_dict`."""
        return from_record(cls, fields)

    def checked(self) -> "Result":
        """Itself, unless it holds an error, which is raised."""
        if self.error:
            raise PhotoError(self.error.code, self.error.message)
        return self

    def labelled(self, scene: str | None = None, least: float = 0.5) -> LabelledImage:
        """The objects that are at least this probable, for `Knowledge` to count."""
        found = [thing for thing in self.objects or () if thing.probability >= least]
        heights = [(o.label, (o.box_xyxy[1] + o.box_xyxy[3]) / 2 / self.height) for o in found]
        return LabelledImage(scene, list(dict.fromkeys(o.label for o in found)), heights=heights)

    def to_dict(self) -> dict[str, Any]:
        return as_record(self)


@dataclass(frozen=True)
class Figure:
    """One measurement of `evaluate`, with the ends of its 95% interval and its sample size."""

    experiment: str
    data: str
    source: str
    metric: str
    value: float
    low: float
    high: float
    size: int


def notebook_picture(draw: str, result: Any) -> bytes | None:
    """None leaves a notebook to show the text. Drawing is layers above, so it is found by name."""
    content = io.BytesIO()
    try:
        getattr(import_module("lookwise"), draw)(result).save(content, "JPEG", quality=85)
    except LookwiseError:
        return None
    return content.getvalue()


def as_record(result: Any) -> dict[str, Any]:
    fields = _plain(result)
    error = fields.pop("error")
    return {"schema": SCHEMA, **({"path": result.path, "error": error} if error else fields)}


def _plain(value: Any) -> Any:
    """As `dataclasses.asdict`, with lists for tuples, in a tenth of its time."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "__dataclass_fields__"):
        names = (name for name in value.__dataclass_fields__ if name != "photo")
        return {name: _plain(getattr(value, name)) for name in names}
    return value


def from_record(kind: type[Record], fields: dict[str, Any]) -> Record:
    import msgspec  # Here, so that asking knowledge needs only NumPy.

    if fields["schema"] > SCHEMA:
        raise DatasetError(f"This result has schema {fields['schema']}. Upgrade Lookwise.")
    return msgspec.convert(fields, kind)


def rounded(probability: float) -> float:
    """Four significant digits, rounded down so that alternatives never sum to more than 1."""
    mantissa, exponent = f"{probability:.9e}".split("e")
    return float(f"{mantissa[:5]}e{exponent}")

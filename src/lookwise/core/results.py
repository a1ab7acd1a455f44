"""What Lookwise returns. `Result.to_dict` is the JSON that `see --json` prints."""

from dataclasses import asdict, dataclass
from typing import Any

from lookwise.core.boxes import PixelBox
from lookwise.core.errors import DatasetError, PhotoError
from lookwise.core.labels import LabelledImage

SCHEMA = 1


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

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Result":
        """The inverse of `to_dict`."""
        if fields["schema"] > SCHEMA:
            raise DatasetError(f"This result has schema {fields['schema']}. Upgrade Lookwise.")
        if "error" in fields:
            return cls(fields["path"], error=Failure(**fields["error"]))
        kinds = {"scenes": Ranked, "objects": DetectedObject, "actions": Action, "dialogue": Step}
        lists: dict[str, Any] = {
            name: fields[name] and [_from_json(kind, item) for item in fields[name]]
            for name, kind in kinds.items()
        }
        return cls(fields["path"], fields["width"], fields["height"], **lists)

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


def as_record(result: Any) -> dict[str, Any]:
    fields = asdict(result, dict_factory=_as_json)
    error = fields.pop("error")
    return {"schema": SCHEMA, **({"path": result.path, "error": error} if error else fields)}


def _as_json(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in items}


def _from_json(kind: type, item: dict[str, Any]) -> Any:
    boxes = {name: tuple(item[name]) for name in item if name.endswith("_xyxy") and item[name]}
    belief = {"belief": [Ranked(**each) for each in item["belief"]]} if kind is Step else {}
    return kind(**item | boxes | belief)


def rounded(probability: float) -> float:
    """Four significant digits, rounded down so that alternatives never sum to more than 1."""
    mantissa, exponent = f"{probability:.9e}".split("e")
    return float(f"{mantissa[:5]}e{exponent}")

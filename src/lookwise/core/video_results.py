"""What `watch` returns. `VideoResult.to_dict` is the JSON that `watch --json` prints."""

from dataclasses import dataclass
from typing import Any

from lookwise.core.results import Action, Failure, Ranked, Step, as_record, notebook_picture


@dataclass(frozen=True)
class Segment:
    """From `start` to `end`, in seconds."""

    start: float
    end: float
    scenes: list[Ranked] | None
    actions: list[Action] | None


@dataclass(frozen=True)
class VideoResult:
    """Lists are as in `Result`, but `segments` are in order of time."""

    path: str
    duration: float = 0.0
    activities: list[Ranked] | None = None
    segments: list[Segment] | None = None
    dialogue: list[Step] | None = None
    error: Failure | None = None

    def _repr_jpeg_(self) -> bytes | None:
        return notebook_picture("draw_video", self)

    def to_dict(self) -> dict[str, Any]:
        return as_record(self)

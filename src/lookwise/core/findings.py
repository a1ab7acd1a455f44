"""What `audit` says of one annotation."""

from typing import Any

import msgspec

from lookwise.core.results import Ranked

NO_CONTEXT, UNLABELLED = "no_context", "unlabelled"


class Finding(msgspec.Struct, frozen=True, gc=False):
    """`issue` is None if nothing is suspected. An object that has no annotation has no id.

    `box_xyxy` is in pixels or, if the size of the image is not known, as the file has it.
    """

    image_id: Any
    annotation_id: Any
    label: str
    box_xyxy: list[float] | None
    issue: str | None
    suspicion: float
    suggestions: list[Ranked]
    reason: str
    file_name: str

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

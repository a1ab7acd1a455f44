"""The file of taught sensors. It is a pack, so it is versioned and holds no pickle."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.attributes import ATTRIBUTES
from lookwise.core.errors import PackError
from lookwise.knowledge.pack import Pack, Section, write_pack

_KIND = "activities"


@dataclass(frozen=True)
class TaughtClips:
    """`readings` has each attribute's vector, or None, for each clip. Lessons are fitted later."""

    activities: list[str]
    truth: Indices
    readings: Sequence[Sequence[Floats | None]]
    model: str

    def write(self, path: Path) -> None:
        sections: dict[str, Section] = {"clips": {"truth": self.truth}}
        for attribute, vectors in zip(ATTRIBUTES, self.readings, strict=True):
            told = [at for at, vector in enumerate(vectors) if vector is not None]
            table = np.array([vectors[at] for at in told], np.float32)
            sections[attribute.name] = {"clips": np.array(told, np.int64), "vectors": table}
        write_pack(
            path, {"taught": _KIND, "activities": self.activities, "model": self.model}, sections
        )

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "TaughtClips":
        pack = Pack(path)
        if pack.metadata.get("taught") != _KIND:
            raise PackError(f"{path} holds no activities. Make it with `lookwise teach` on clips.")
        truth, readings = pack["clips"]["truth"], []
        for section in (pack[attribute.name] for attribute in ATTRIBUTES):
            vectors = dict(zip(section["clips"].tolist(), section["vectors"], strict=True))
            readings.append([vectors.get(at) for at in range(len(truth))])
        return cls(pack.metadata["activities"], truth, readings, pack.metadata["model"])

"""Write named arrays as a zip of `.npy` files, which `numpy.load` reads."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lookwise.runtime.files import atomic_path


def write_arrays(
    path: Path, arrays: Mapping[str, np.ndarray], texts: Mapping[str, str] | None = None
) -> None:
    with atomic_path(path) as temporary:
        zip_arrays(temporary, arrays, texts)


def zip_arrays(
    target: Path | io.BytesIO,
    arrays: Mapping[str, np.ndarray],
    texts: Mapping[str, str] | None = None,
    level: int = 6,
) -> None:
    """Free of pickle. The same content always gives the same bytes."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, text in (texts or {}).items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, level)
        for name, array in arrays.items():
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            member = zipfile.ZipInfo(f"{name}.npy")
            archive.writestr(member, content.getbuffer(), zipfile.ZIP_DEFLATED, level)

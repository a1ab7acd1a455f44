"""A pretrained checkpoint's files, and the hardware that is to run it. It imports no torch."""

import json
import os
import platform
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches NumPy the bfloat16 that some weights are saved in.
import numpy as np
from PIL import Image
from safetensors import SafetensorError, safe_open

from lookwise.core.errors import SetupError, UsageError
from lookwise.runtime.executors import core_count, map_on_cores
from lookwise.runtime.files import PACKAGE_DATA

_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]
_TYPES = ("int8", "float32", "float16", "bfloat16")


def requested_type() -> str | None:
    requested = os.environ.get("LOOKWISE_DTYPE")
    if requested not in (None, *_TYPES):
        raise UsageError(f"LOOKWISE_DTYPE must be one of {', '.join(_TYPES)}.")
    return requested


def uses_gpu() -> bool:
    """Importing torch takes longer than a first answer, so it is asked only if a GPU may exist."""
    device = os.environ.get("LOOKWISE_DEVICE")
    if device == "cpu" or not (device or _may_have_gpu()):
        return False
    from lookwise.sensors.torch_models import best_device

    return best_device().type != "cpu"


def batch_size() -> int:
    return 64 if uses_gpu() else 4 * core_count()


@cache
def _may_have_gpu() -> bool:
    drivers = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
    has_driver = any(map(os.path.exists, drivers)) or shutil.which("nvidia-smi") is not None
    return has_driver or platform.system() == "Darwin"


class Checkpoint:
    """A model's name on the Hugging Face Hub, or its folder."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def folder(self) -> Path:
        """The files on disk. The network is used only if some are missing."""
        if os.path.isdir(self.name):
            return Path(self.name)
        from huggingface_hub import snapshot_download

        try:
            folder = Path(
                snapshot_download(self.name, allow_patterns=_FILES, local_files_only=True)
            )
            if _is_complete(folder):
                return folder
        except (OSError, ValueError):
            pass
        try:
            return Path(snapshot_download(self.name, allow_patterns=_FILES))
        except Exception as error:  # The hub's errors share no base class with its HTTP client's.
            raise SetupError(
                f"The model {self.name} is not on this machine and could not be downloaded "
                f"({type(error).__name__}): check the name, or go online and run "
                f"`hf download {self.name}`."
            ) from error

    @property
    def identity(self) -> str:
        """What cached embeddings are filed under: it changes when the weights do."""
        weights = sorted(self.folder.glob("*.safetensors"))
        return " ".join(f"{file.resolve()}:{file.stat().st_mtime_ns}" for file in weights)

    @cached_property
    def version(self) -> str:
        """What stored answers are filed under. For a model on the Hub, it is the same anywhere."""
        weights = self.identity if os.path.isdir(self.name) else self.folder.name
        return f"{self.name} {weights} {requested_type() or ('gpu' if uses_gpu() else 'cpu')}"

    def shipped(self, suffix: str) -> Path:
        """Where the package keeps data made for this checkpoint, if it has any."""
        return PACKAGE_DATA / f"{self.name.replace('/', '--')}{suffix}"

    def settings(self, file_name: str) -> dict[str, Any]:
        with self.reading():
            return dict(json.loads((self.folder / file_name).read_text(encoding="utf-8")))

    def weight(self, name: str) -> np.ndarray:
        with self.reading():
            for path in self.folder.glob("*.safetensors"):
                with safe_open(path, "np") as weights:
                    if name in list(weights.keys()):
                        return weights.get_tensor(name).astype(np.float32, copy=False)
            raise ValueError(f"it has no {name}")

    @cached_property
    def _preprocessing(self) -> dict[str, Any]:
        return self.settings("preprocessor_config.json")

    @property
    def normalisation(self) -> tuple[np.ndarray, np.ndarray]:
        """What to subtract from each channel's 0 to 255, and then to divide it by."""
        mean, spread = (self._preprocessing[name] for name in ("image_mean", "image_std"))
        return 255 * np.array(mean, np.float32), 255 * np.array(spread, np.float32)

    def square(self, image: Image.Image, side: int) -> np.ndarray:
        """The image squashed to a square, as the checkpoint's own processor does."""
        return np.asarray(image.resize((side, side), self._preprocessing["resample"]))

    def squares(self, images: Sequence[Image.Image], side: int) -> list[np.ndarray]:
        return list(map_on_cores(lambda image: self.square(image, side), images))

    @contextmanager
    def reading(self) -> Iterator[None]:
        folder = self.folder
        try:
            yield
        except (OSError, ValueError, SafetensorError) as error:
            raise SetupError(f"The model in {folder} cannot be loaded: {error}") from error


def _is_complete(folder: Path) -> bool:
    """An interrupted download leaves a snapshot with some of its files."""
    needed = ("config.json", "*.safetensors", "tokenizer_config.json")
    return all(any(folder.glob(pattern)) for pattern in needed)

"""Fetch a pretrained checkpoint, and load it on the best device in the fastest safe type."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from lookwise.core.errors import SetupError, UsageError

_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def detect(cls) -> "Hardware":
        """`LOOKWISE_DEVICE` and `LOOKWISE_DTYPE` override what is found."""
        found = (
            "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
        )
        try:
            device = torch.device(os.environ.get("LOOKWISE_DEVICE", found))
        except RuntimeError as error:
            raise UsageError("LOOKWISE_DEVICE must be cpu, cuda, cuda:N or mps.") from error
        fastest = (
            "float16" if device.type != "cpu" else "bfloat16" if _cpu_has_bf16() else "float32"
        )
        dtype = os.environ.get("LOOKWISE_DTYPE", fastest)
        if dtype not in ("float32", "float16", "bfloat16"):
            raise UsageError("LOOKWISE_DTYPE must be float32, float16 or bfloat16.")
        return cls(device, getattr(torch, dtype))

    @property
    def batch_size(self) -> int:
        return 8 if self.device.type == "cpu" else 64


def _cpu_has_bf16() -> bool:
    # oneDNN also "supports" bf16 by emulation on plain AVX-512, where it is slower than float32.
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


class Checkpoint:
    """A model's name on the Hugging Face Hub, or its folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.hardware = Hardware.detect()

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

    def settings(self, file_name: str) -> dict[str, Any]:
        with self._loading():
            return dict(json.loads((self.folder / file_name).read_text(encoding="utf-8")))

    def load(self, model_class: Any) -> Any:
        with self._loading():
            model = model_class.from_pretrained(self.folder, dtype=self.hardware.dtype)
        return model.to(self.hardware.device).eval()

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with self._loading():
            return AutoTokenizer.from_pretrained(self.folder)

    @cached_property
    def _preprocessing(self) -> dict[str, Any]:
        return self.settings("preprocessor_config.json")

    def pixels(self, images: Sequence[Image.Image], side: int) -> torch.Tensor:
        """Images squashed to a square and normalised, as the checkpoint's own processor does."""
        settings = self._preprocessing
        resized = [np.asarray(image.resize((side, side), settings["resample"])) for image in images]
        batch = torch.from_numpy(np.stack(resized)).to(self.hardware.device).float()
        mean = torch.tensor(settings["image_mean"], device=batch.device) * 255
        spread = torch.tensor(settings["image_std"], device=batch.device) * 255
        return batch.sub_(mean).div_(spread).to(self.hardware.dtype).permute(0, 3, 1, 2)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """Loading one tower of two is meant, so transformers' report of unused weights is noise."""
        from safetensors import SafetensorError
        from transformers.utils import logging

        verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
        folder = self.folder
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except (OSError, ValueError, SafetensorError) as error:
            raise SetupError(f"The model in {folder} cannot be loaded: {error}") from error
        finally:
            logging.set_verbosity(verbosity)
            if had_bar:
                logging.enable_progress_bar()


def _is_complete(folder: Path) -> bool:
    """An interrupted download leaves a snapshot with some of its files."""
    needed = ("config.json", "*.safetensors", "tokenizer_config.json")
    return all(any(folder.glob(pattern)) for pattern in needed)


def token_ids(tokenizer: Any, texts: Sequence[str], length: int) -> Any:
    """Texts padded to `length` tokens. One that does not fit is an error, never silently cut."""
    for text, ids in zip(texts, tokenizer(list(texts), verbose=False)["input_ids"], strict=True):
        if len(ids) > length:
            raise UsageError(
                f"The label in {text!r} is too long: it takes {len(ids)} tokens, "
                f"and the model reads {length}. Shorten it."
            )
    return tokenizer(list(texts), padding="max_length", max_length=length, return_tensors="pt")


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()

"""Load a checkpoint with transformers, on the best device and in the fastest safe type."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers

from lookwise.core.errors import UsageError
from lookwise.sensors.checkpoints import Checkpoint, requested_type


def best_device() -> torch.device:
    """`LOOKWISE_DEVICE` overrides what is found."""
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    try:
        return torch.device(os.environ.get("LOOKWISE_DEVICE", found))
    except RuntimeError as error:
        raise UsageError("LOOKWISE_DEVICE must be cpu, cuda, cuda:N or mps.") from error


def _best_type(device: torch.device) -> torch.dtype:
    if (requested := requested_type()) not in (None, "int8"):
        return getattr(torch, requested)
    if device.type != "cpu":
        return torch.float16
    # oneDNN also "supports" bf16 by emulation on plain AVX-512, where it is slower than float32.
    capabilities = torch.cpu.get_capabilities()
    has_bf16 = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.bfloat16 if has_bf16 else torch.float32


class TorchModel:
    """The weights and the tokenizer each load when they are first used."""

    def __init__(self, checkpoint: Checkpoint, class_name: str) -> None:
        self._checkpoint, self._class_name = checkpoint, class_name
        self.device = best_device()
        self.dtype = _best_type(self.device)

    @cached_property
    def module(self) -> Any:
        with self._loading():
            model_class = getattr(transformers, self._class_name)
            module = model_class.from_pretrained(self._checkpoint.folder, dtype=self.dtype)
        return module.to(self.device).eval()

    @cached_property
    def tokenizer(self) -> Any:
        with self._loading():
            return transformers.AutoTokenizer.from_pretrained(self._checkpoint.folder)

    def pixels(self, squares: Sequence[np.ndarray]) -> torch.Tensor:
        batch = torch.from_numpy(np.stack(squares)).to(self.device).float()
        mean, spread = (batch.new_tensor(values) for values in self._checkpoint.normalisation)
        return batch.sub_(mean).div_(spread).to(self.dtype).permute(0, 3, 1, 2)

    def tokens(self, texts: Sequence[str], length: int) -> Any:
        """Texts padded to `length` tokens. One that does not fit is an error, never cut."""
        encoded = self.tokenizer(list(texts), verbose=False)["input_ids"]
        for text, ids in zip(texts, encoded, strict=True):
            if len(ids) > length:
                raise UsageError(
                    f"The label in {text!r} is too long: it takes {len(ids)} tokens, "
                    f"and the model reads {length}. Shorten it."
                )
        padded = self.tokenizer(
            list(texts), padding="max_length", max_length=length, return_tensors="pt"
        )
        return padded.to(self.device)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """Loading one tower of two is meant, so transformers' report of unused weights is noise."""
        logging = transformers.utils.logging
        verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            with self._checkpoint.reading():
                yield
        finally:
            logging.set_verbosity(verbosity)
            if had_bar:
                logging.enable_progress_bar()


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()

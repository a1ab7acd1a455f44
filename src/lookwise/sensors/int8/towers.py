"""Run an image tower's graph, which is built from the checkpoint once and then cached."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from PIL import Image

from lookwise.runtime.checked_files import cached_bytes
from lookwise.runtime.executors import core_count, map_on_cores, one_blas_thread
from lookwise.runtime.files import stamp
from lookwise.runtime.sharing import shared
from lookwise.sensors.checkpoints import Checkpoint, requested_type, uses_gpu

INPUTS_SUFFIX = ".inputs.npz"
"""The shipped centres and spreads of the linear layers' inputs."""

# One image has too few tokens to keep more threads than this busy.
_MOST_THREADS = 8


def int8_tower(checkpoint: Checkpoint) -> "Int8Tower | None":
    """None on a GPU, if another type is asked for, or if nothing ships for the checkpoint."""
    is_wanted = requested_type() == "int8" or (requested_type() is None and not uses_gpu())
    is_known = checkpoint.shipped(INPUTS_SUFFIX).is_file()
    return shared(Int8Tower, checkpoint.version, checkpoint) if is_wanted and is_known else None


class Int8Tower:
    """Each image runs alone, so its result never depends on the others in its batch."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._sessions: dict[int, Any] = {}
        self._opening = Lock()

    def run(self, images: Sequence[Image.Image]) -> list[list[np.ndarray]]:
        # An image to each core is fastest. A few share the cores instead.
        if len(images) <= core_count() // 2:
            session = self._session(min(core_count(), _MOST_THREADS))
            return [self._run(session, image) for image in images]
        return list(map_on_cores(partial(self._run, self._session(1)), images))

    def _session(self, threads: int) -> Any:
        with self._opening:
            if threads not in self._sessions:
                self._sessions[threads] = self._open(threads)
        return self._sessions[threads]

    def _run(self, session: Any, image: Image.Image) -> list[np.ndarray]:
        side = session.get_inputs()[0].shape[0]
        return list(session.run(None, {"pixels": self._checkpoint.square(image, side)}))

    def _open(self, threads: int) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(self._graph(), options, ["CPUExecutionProvider"])

    def _graph(self) -> bytes:
        made_from = [self._checkpoint.identity, stamp(self._checkpoint.shipped(INPUTS_SUFFIX))]
        return cached_bytes("towers", made_from, Path(__file__).parent, self._build)

    def _build(self) -> bytes:
        from lookwise.sensors.int8.models import GRAPHS

        build = GRAPHS[self._checkpoint.settings("config.json")["model_type"]]
        with np.load(self._checkpoint.shipped(INPUTS_SUFFIX)) as inputs, one_blas_thread():
            return build(self._checkpoint, dict(inputs))

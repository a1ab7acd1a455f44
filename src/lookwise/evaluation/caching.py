"""What experiments keep on disk, under names that change with what it was made from."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from lookwise.core.errors import PackError
from lookwise.runtime.files import cache_folder, stamp
from lookwise.tasks.taught_sensors import Sensors


def cache_path(name: str, inputs: Iterable[Path], settings: object = None) -> Path:
    """A folder among `inputs` stands for all its files."""
    files = [f for path in inputs for f in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    made_from = [version("lookwise"), settings, [(str(f.resolve()), stamp(f)) for f in files]]
    digest = hashlib.sha256(ascii(made_from).encode()).hexdigest()[:24]
    return cache_folder("experiments") / f"{digest}-{name}"


def taught_once(path: Path, teach: Callable[[], Sensors]) -> Sensors:
    with suppress(PackError):
        return Sensors.load(path)
    teach().write(path)
    return Sensors.load(path)

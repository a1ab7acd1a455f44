"""Run `see` or `watch` over many files: on this machine's cores or a cluster's, by one code."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from itertools import chain, islice
from threading import Lock
from typing import Any, Protocol

from lookwise.core.errors import UsageError
from lookwise.media.photos import Kept, source_path
from lookwise.runtime.executors import Pool, cluster_pool, on_one_core, thread_pool
from lookwise.runtime.files import stamp
from lookwise.sensors.checkpoints import requested_type
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.fitted import CALIBRATION_FILE

Item = tuple[Any, Kept]
"""A source, and what is kept of it. An outcome is the same, with a result for the source."""

# Fewer, and a cluster's scheduler would be as busy as its workers.
_FILES_A_TASK = 4


class Worker(Protocol):
    def work(self, items: Sequence[Item]) -> list[Item]: ...

    @property
    def lanes(self) -> tuple[int, int]:
        """How many threads should call `work` at once, and with how many items each."""
        ...


@dataclass(frozen=True)
class Job:
    """How to make the same worker again. `models` and `files` are what else its results rest on."""

    load: Callable[..., Worker]
    options: Mapping[str, Any]
    knowledge: Knowledge = field(repr=False)
    models: Sequence[str]
    files: Sequence[str]
    cluster: str | None

    @cached_property
    def settings(self) -> str:
        """The same only for runs that give the same results."""
        origin = self.knowledge.origin or uuid.uuid4()
        paths: list[Any] = [
            CALIBRATION_FILE,
            *(pack.path for pack in self.knowledge.packs),
            *self.files,
        ]
        parts = (version("lookwise"), self.load.__name__, self.options, origin, self.models)
        return hashlib.sha256(ascii([parts, [stamp(path) for path in paths]]).encode()).hexdigest()[
            :24
        ]

    def run(self, worker: Worker, items: Iterable[Item]) -> Iterator[Item]:
        """Lazily and in order."""
        threads, size = worker.lanes
        remaining = iter(items)
        first = list(islice(remaining, 2))
        if not first or (len(first) == 1 and not self.cluster):
            # One file has every core to itself.
            yield from worker.work(first)
            return
        pool: AbstractContextManager[Pool] = thread_pool(threads)
        work = partial(on_one_core, worker.work) if size == 1 else worker.work
        if self.cluster:
            if self.knowledge.origin is None:
                raise UsageError("A cluster needs knowledge that was loaded from packs.")
            packs, prior = self.knowledge.origin
            options = {**self.options, "knowledge": packs, "prior": prior}
            work = partial(
                _work_remotely, self.settings, self.load, options, os.getcwd(), requested_type()
            )
            pool, size = cluster_pool(self.cluster), max(size, _FILES_A_TASK)
        remaining = chain(first, remaining)
        with pool as opened:
            for outcomes in opened.map(work, iter(lambda: list(islice(remaining, size)), [])):
                yield from outcomes


_LOADED: dict[str, Worker] = {}
_LOADING = Lock()


def _work_remotely(
    settings: str,
    load: Callable[..., Worker],
    options: Mapping[str, Any],
    folder: str,
    number_type: str | None,
    items: Sequence[Item],
) -> list[Item]:
    """A worker process loads its models once. Paths are the client's, whose folder is `folder`."""
    if requested_type() != number_type:
        raise UsageError("LOOKWISE_DTYPE must be the same for the command and for every worker.")
    with _LOADING:
        if settings not in _LOADED:
            loaded = load(**options)
            _LOADED.clear()
            _LOADED[settings] = loaded
        worker = _LOADED[settings]
    paths = [source_path(source) for source, _ in items]
    found = [
        (source if path is None else os.path.join(folder, path), kept)
        for path, (source, kept) in zip(paths, items, strict=True)
    ]
    outcomes = on_one_core(worker.work, found) if worker.lanes[1] == 1 else worker.work(found)
    return [
        (renamed(result, path), kept) for path, (result, kept) in zip(paths, outcomes, strict=True)
    ]


def renamed(result: Any, path: str | None) -> Any:
    """The result, and its error's message, under the path that the user gave."""
    error = result.error
    if error and path:
        error = replace(error, message=error.message.replace(result.path, path))
    return replace(result, path=path, error=error)

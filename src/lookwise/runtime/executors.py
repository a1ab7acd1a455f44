"""Run work on every core, in order, without reading ahead more than is needed."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from lookwise.core.errors import SetupError, needs_extra

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


_ON_ONE_CORE = ContextVar("on one core", default=False)
_POOL_IS_OVER = ContextVar[threading.Event]("pool is over")
_SECONDS_TO_CONNECT = 30


def core_count() -> int:
    """The cores that the calling thread may use: one, if it is a worker among others."""
    if _ON_ONE_CORE.get():
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_one_core(function: Callable[[Item], Outcome], item: Item) -> Outcome:
    before = _ON_ONE_CORE.set(True)
    try:
        with one_blas_thread():
            return function(item)
    finally:
        _ON_ONE_CORE.reset(before)


def map_on_cores(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Lazily and in order, on a thread for each core."""
    if (cores := core_count()) == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(cores) as threads:
        yield from map_ahead(threads, partial(on_one_core, function), items, 4 * cores)


class _BlasLimit:
    """The limit is the whole process's, so it lasts until the last thread is done with it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


_BLAS_LIMIT = _BlasLimit()


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy's own threads go on spinning after a product, on the cores that a model needs."""
    return _BLAS_LIMIT


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@dataclass(frozen=True)
class Pool:
    """An executor, and how many items it works on at once."""

    executor: Executor
    size: int

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        return map_ahead(self.executor, function, items, 3 * self.size)


@contextmanager
def thread_pool(size: int) -> Iterator[Pool]:
    is_over = threading.Event()
    with ThreadPoolExecutor(size, initializer=_POOL_IS_OVER.set, initargs=(is_over,)) as threads:
        try:
            yield Pool(threads, size)
        finally:
            is_over.set()


def stop_if_abandoned() -> None:
    """Long work in a thread pool calls this now and then, or Ctrl-C would wait for its end."""
    if (is_over := _POOL_IS_OVER.get(None)) and is_over.is_set():
        raise CancelledError


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """The workers of a Dask scheduler, which gives a lost worker's items to the others."""
    with needs_extra("cluster"):
        from distributed import Client, KilledWorker
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT / 3, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, _SECONDS_TO_CONNECT)
        except TimeoutError as error:
            raise SetupError(f"The scheduler at {address} has no worker.") from error
        ours = version("lookwise")
        for worker, theirs in client.run(version, "lookwise", on_error="return").items():
            if theirs != ours:
                raise SetupError(f"The worker {worker} needs Lookwise {ours} installed.")
        try:
            # Room for as many again, since workers may still be joining.
            yield Pool(client.get_executor(pure=False), 2 * sum(client.nthreads().values()))
        except (KilledWorker, CancelledError) as error:
            raise SetupError(f"The cluster at {address} failed: {error!r}") from error


def map_ahead(
    executor: Executor, function: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Iterator[Outcome]:
    """As `executor.map`, but lazy: at most `ahead` items are in flight."""
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def process_pool(workers: int) -> Iterator[Pool]:
    """Worker processes of one thread each. Scripts that use it need no `__main__` guard."""
    if workers == 1:
        with thread_pool(1) as thread:
            yield thread
        return
    from loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    pool = ProcessPoolExecutor(
        workers, initializer=_follow, initargs=(os.getpid(),), env=one_thread
    )
    try:
        yield Pool(pool, workers)
    finally:
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

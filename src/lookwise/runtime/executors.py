"""Run work on every core, in order, without reading ahead more than is needed."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy's own threads go on spinning after a product, on the cores that a model needs."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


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
def process_pool(workers: int) -> Iterator[Executor]:
    """Worker processes of one thread each. Scripts that use it need no `__main__` guard."""
    if workers == 1:
        with ThreadPoolExecutor(1) as thread:
            yield thread
        return
    from loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    pool = ProcessPoolExecutor(
        workers, initializer=_follow, initargs=(os.getpid(),), env=one_thread
    )
    try:
        yield pool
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

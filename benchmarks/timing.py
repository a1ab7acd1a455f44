"""Run a job in a process of its own, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def run_python(*arguments: object, environment: Mapping[str, str] | None = None) -> Run:
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(environment or {})}
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command[:6])} failed")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 2**20, output)


Line = tuple[str, str, str, str]
"""A row of the docs' table: the job, our figure, the peer's, and how many times better ours is."""


def beside(job: str, ours: float, theirs: float, peer: str, unit: str = "s") -> Line:
    return job, f"{ours:.3g} {unit}", f"{peer}: {theirs:.3g} {unit}", f"{theirs / ours:.1f}×"


def alone(job: str, run: Run) -> Line:
    return job, f"{run.seconds:.1f} s, {run.gigabytes:.2f} GB", "", ""


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start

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


# A process starts with its parent's peak as its own, so a small one stands between.
_BETWEEN = """import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(f"\\n{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}", end="")
sys.exit(code)"""


def run_python(*arguments: object, environment: Mapping[str, str] | None = None) -> Run:
    command = [sys.executable, "-Sc", _BETWEEN, sys.executable, *map(str, arguments)]
    printed, seconds = timed(
        lambda: subprocess.check_output(
            command, text=True, env={**os.environ, **(environment or {})}
        )
    )
    output, _, kilobytes = printed.rpartition("\n")
    return Run(seconds, int(kilobytes) / 2**20, output)


Line = tuple[str, str, str, str]
"""A row of the docs' table: the job, our figure, the peer's, and how many times better ours is."""


def beside(job: str, ours: float, theirs: float, peer: str, unit: str = "s") -> Line:
    return (
        job,
        f"{_short(ours)} {unit}",
        f"{peer}: {_short(theirs)} {unit}",
        f"{theirs / ours:.1f}×",
    )


def _short(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def alone(job: str, run: Run) -> Line:
    return job, f"{run.seconds:.1f} s, {run.gigabytes:.2f} GB", "", ""


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start

"""Run a job in a process of its own, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import NamedTuple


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
